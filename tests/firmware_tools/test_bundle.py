"""The two-slot records: switching over, and whatever may be in their files."""

import json
import struct
import zlib

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from microdelta_firmware.board.bundle import Bundle, check_name
from microdelta_firmware.board.records import Saved, read_record, read_saved, saved_files
from microdelta_firmware.errors import MicrodeltaError
from udelta.slots import encode

RECORD = {
    "model": "0123456789abcdef",
    "labels": ["a", "b"],
    "classes": 2,
    "outputs": 4,
    "state_bytes": 12,
    "gather_bytes": 4,
}
FIRST, SECOND = saved_files(RECORD)
OLD, NEW = struct.pack("<iii", 1, 2, 111), struct.pack("<iii", 2, 3, 222)
seeded = settings(derandomize=True, database=None, deadline=None, max_examples=150)

# Written by version 1. Every later release must read it.
VERSION_1 = (
    b"udlt\x01\x00\x00\x00\x02\x00\x00\x00\x2f\x00\x00\x00\x10\x00\x00\x00"
    b'{"model": "0123456789abcdef", "labels": ["\xc3\xbc"]}'
    b"\x02\x00\x00\x00\x03\x00\x00\x00\xde\x00\x00\x00\x05\x00\x00\x00\x21\xcb\xfa\x41"
)


def slot(sequence, body, labels=(), **header):
    header = json.dumps({"model": RECORD["model"], "labels": labels, **header}).encode()
    return b"".join(encode(sequence, header, [body]))


def sealed(content):
    return content + struct.pack("<I", zlib.crc32(content))


def test_a_state_of_version_1_opens():
    expected = Saved(NEW, ("a", "b", "ü"), b"\x05\x00\x00\x00", damaged=False)
    assert read_saved(RECORD, {FIRST: slot(1, OLD), SECOND: VERSION_1}) == expected
    assert read_saved(RECORD, {FIRST: VERSION_1, SECOND: slot(1, OLD)}) == expected


def test_a_later_version_is_not_mistaken_for_damage():
    later = sealed(b"udlt\x02" + VERSION_1[5:-4])
    with pytest.raises(MicrodeltaError, match="newer microdelta"):
        read_saved(RECORD, {FIRST: slot(1, OLD), SECOND: later})


def test_each_record_goes_over_the_older_one():
    files = {}
    assert read_record(files) is None
    for number in range(5):
        name, content = Bundle({}, {"number": number}).record_file(files)
        for cut in range(len(content)):
            assert read_record({**files, name: content[:cut]}) == read_record(files)
        files[name] = content
        assert read_record(files) == {"number": number}


@pytest.mark.parametrize(
    "newest",
    [
        slot(2, NEW, ["c"], model="another"),
        slot(2, NEW[:-4], ["c"]),
        slot(2, NEW + bytes(8), ["c"]),
        slot(2, NEW),
        slot(2, NEW, [None]),
        slot(2, NEW, "c"),
        slot(2, struct.pack("<iii", 2, 5, 0), ["c", "d", "e"]),
        b"".join(encode(2, b"[" * 100_000, [NEW])),
    ],
    ids=range(8),
)
def test_a_checksummed_state_that_does_not_fit_is_passed_over(newest):
    found = read_saved(RECORD, {FIRST: slot(1, OLD), SECOND: newest})
    assert found == Saved(OLD, ("a", "b"), b"", damaged=True)


@st.composite
def spliced(draw):
    start = draw(st.integers(0, len(VERSION_1)))
    end = draw(st.integers(start, min(start + 8, len(VERSION_1))) | st.just(len(VERSION_1)))
    return VERSION_1[:start] + draw(st.binary(max_size=8)) + VERSION_1[end:]


@seeded
@given(spliced() | st.binary())
def test_any_damage_gives_the_state_before(content):
    found = read_saved(RECORD, {FIRST: slot(1, OLD), SECOND: content})
    assert (found.state, found.damaged) == ((NEW, False) if content == VERSION_1 else (OLD, True))


@seeded
@given(spliced())
def test_damage_under_a_right_checksum_gives_a_state_that_fits_or_none(content):
    try:
        found = read_saved(RECORD, {FIRST: sealed(content[:-4])})
    except MicrodeltaError as error:
        assert "newer microdelta" in str(error)
    else:
        assert found is None or struct.unpack("<iii", found.state)[1] == len(found.labels) <= 4


@pytest.mark.parametrize("name", ["", "x" * 256, "\udc80"])
def test_names_that_cannot_be_stored_are_refused(name):
    with pytest.raises(MicrodeltaError, match="name must be"):
        check_name(name)
