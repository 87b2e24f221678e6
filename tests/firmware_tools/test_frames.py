"""The frame format and the host's parser, on seeded random input."""

from hypothesis import given, settings
from hypothesis import strategies as st

from microdelta_firmware.board.link.calls import Parser
from udelta import link_frames as frames

seeded = settings(derandomize=True, max_examples=120, deadline=None)
payloads = st.binary(max_size=frames.MAX_PAYLOAD)
any_frame = st.tuples(st.integers(0, frames.AGAIN), st.integers(0, frames.NUMBERS - 1), payloads)
noise = st.lists(st.sampled_from([frames.MARK, b"\xff", b"\x05", b"\0", b">>> "])).map(b"".join)


def parse(data, step):
    parser = Parser()
    return [
        f for start in range(0, len(data), step) for f in parser.feed(data[start : start + step])
    ]


def test_a_frame_is_as_documented():
    assert frames.encode(frames.DATA, 2, b"\x03").hex(" ") == "f5 06 ff 22 ff 65 05 62 7f"


def test_no_ctrl_c_goes_to_the_board_whatever_the_payload():
    values = bytes(range(256)) * 2
    for start in range(256):
        payload = b"\x03" + values[start : start + frames.MAX_PAYLOAD - 1]
        frame = frames.encode(frames.START, 3, payload)
        assert frames.CTRL_C not in frame
        assert len(frame) == frames.MAX_PAYLOAD + frames.OVERHEAD
        assert parse(frame, 300) == [(frames.START, 3, payload)]


@seeded
@given(st.lists(st.tuples(noise | st.binary(), any_frame), max_size=5), st.integers(1, 300))
def test_every_frame_is_found_at_once_among_noise(parts, step):
    data = b"".join(junk + frames.encode(*frame) for junk, frame in parts)
    assert parse(data, step) == [frame for _, frame in parts]


@seeded
@given(any_frame, any_frame, st.integers(0, 300), st.integers(0, 3), st.binary(max_size=3))
def test_damage_never_makes_another_frame_or_hides_the_next(first, second, at, cut, insert):
    whole = frames.encode(*first)
    at %= len(whole)
    found = parse(whole[:at] + insert + whole[at + cut :] + frames.encode(*second), 7)
    assert found in ([second], [first, second])


def test_endless_noise_takes_no_memory():
    parser = Parser()
    for _ in range(20):
        assert parser.feed(frames.MARK * 1000) == []
    assert sum(map(len, vars(parser).values())) < 3000
