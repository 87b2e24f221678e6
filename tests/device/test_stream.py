"""Window models on real MicroPython, against the host."""

import functools
from binascii import b2a_base64

import numpy as np
import pytest

import microdelta
from microdelta.export import bundle_for
from microdelta_firmware.compiler.targets import choose_target
from microdelta_firmware.reference.forward import scale
from microdelta_firmware.reference.window_stream import reports
from support import streams
from support.boards import power_on
from support.installed import ask, board_mpy, install, refusal
from support.repl import run

MOVES = ["circle", "punch", "shake"]


@functools.cache
def trained(kind):
    rng = np.random.default_rng(0)
    if kind == "gestures":
        X, y = streams.gestures(rng, MOVES, 6)
        return microdelta.train(X, y, window="file", hidden=(8,), epochs=40)
    cycles = rng.uniform(0.05, 0.2, 40)
    X = [1000 * streams.vibration(rng, each, 48) for each in cycles]
    return microdelta.train(X, cycles, window=32, hop=8, hidden=(8,), epochs=40, learn="none")


def start(port, kind, backend=None):
    install(port, bundle_for(trained(kind), kind, choose_target(board_mpy(port), backend)))
    run(port, f"from array import array\nimport udelta\nmodel = udelta.load({kind!r})")
    return microdelta.Model.from_bytes(trained(kind).to_bytes())


def send(port, name, readings):
    """Make `name` a list of array('h') on the board, and `flat` their values."""
    packed, channels = b2a_base64(readings.astype("<i2").tobytes()), readings.shape[1]
    run(
        port,
        f"import binascii\nflat = array('h', binascii.a2b_base64({packed!r}))\n"
        f"{name} = [flat[at : at + {channels}] for at in range(0, len(flat), {channels})]",
    )


LOCKED = """
import micropython
def locked(stream, again, found):
    micropython.heap_lock()
    try:
        for at in range(len(stream)):
            found[at] = model.push(stream[at])
        model.learn(None, "shake")
        model.predict(flat)
        model.learn(again, "circle")
        return model.predict()
    finally:
        micropython.heap_unlock()
found = [None] * len(stream)
latest = locked(stream, again, found)
"""


@pytest.mark.parametrize(
    ("board", "backend"), [("m0", "native"), ("m3", "viper"), ("rv32", "bytecode")]
)
def test_a_live_stream_is_recognised_and_learned_with_no_allocation(board, backend):
    rng = np.random.default_rng(1)
    recordings, labels = streams.gestures(rng, MOVES, 1)
    stream, _ = streams.with_rest(rng, recordings, 40)
    with power_on(board) as port:
        model = start(port, "gestures", backend)
        send(port, "stream", stream)
        send(port, "again", recordings[0])
        run(port, "model.learn(again, 'circle')")  # a guard makes its buffers on first use
        run(port, LOCKED)
        found, latest, state = ask(port, "found, latest, bytes(model._state)")
    window = model.network.window
    cuts = dict(reports(window, scale(window.scaling, stream)))
    assert {at + 1: label for at, label in enumerate(found) if label} == dict(
        zip(cuts, labels, strict=True)
    )
    taught = [recordings[0], stream[cuts[max(cuts)]], recordings[0]]
    model.learn(taught, ["circle", "shake", "circle"])
    assert (latest, state) == ("circle", model.state)


def test_a_recording_of_any_length_in_any_form(sim_port):
    model = start(sim_port, "gestures")
    rng = np.random.default_rng(2)
    for recording in (streams.rest(rng, 2), np.repeat(streams.gesture(rng, "punch"), 9, axis=0)):
        send(sim_port, "rows", recording)
        expected = (model.predict([recording])[0], model.confidence([recording])[0])
        for form in ("rows", "flat", "list(flat)", "[tuple(map(float, r)) for r in rows]"):
            assert ask(sim_port, f"model.predict({form}), model.confidence") == expected
    run(sim_port, "model.min_confidence = 1")
    assert ask(sim_port, "model.predict(rows)") is None


def test_a_fixed_window_reports_at_each_hop_and_not_at_rest(sim_port):
    model = start(sim_port, "speed")
    stream = np.round(1000 * streams.vibration(np.random.default_rng(3), 0.1, 64))
    expected = model.predict(stream).tolist()
    send(sim_port, "stream", stream)
    assert ask(sim_port, "model.predict()") is None
    found = ask(sim_port, "[model.push(value) for value in flat]")
    assert found[31::8] == expected
    assert found.count(None) == 64 - len(expected)
    run(sim_port, "out = array('f', [0]); model.predict_into(None, out)")
    assert ask(sim_port, "model.predict(), model.predict(flat), out[0]") == (expected[-1],) * 3
    assert ask(sim_port, "[model.push(0) for _ in range(200)][100:], model.predict()") == (
        [None] * 100,
        None,
    )
    assert "needs 32 readings, not 31" in refusal(sim_port, "model.predict(flat[:31])")


def test_bad_input_is_refused_and_nothing_is_learned(sim_port):
    start(sim_port, "gestures")
    for statement, message in {
        "model.push([1, 2])": "ValueError: A reading must have 3 values, not 2",
        "model.push([1, 2, float('nan')])": "NaN",
        "model.push('abc')": "TypeError",
        "model.predict([1, 2, 3])": "needs 2 readings, not 1",
        "model.predict([])": "needs 2 readings",
        "model.predict([1] * 7)": "7 values are not readings of 3",
        "model.predict('abcdef')": "TypeError: A recording must be",
        "model.learn([[1, 2, 3], [4, 5]], 'punch')": "must have 3 values",
        "model.learn(None, 'punch')": "no window or gesture yet",
    }.items():
        assert message in refusal(sim_port, statement)
    assert ask(sim_port, "model.steps, model.predict()") == (0, None)


TIMED = """
import micropython
heard, left = [], list(reversed(stream))
def tick(_):
    if left:
        heard.append(model.push(left.pop()))
        micropython.schedule(tick, None)
tick(None)
answers = set()
while left:
    answers.add(model.predict(other))
"""


def test_a_timer_pushes_while_the_main_loop_predicts_on_a_recording(sim_port):
    model = start(sim_port, "speed")
    rng = np.random.default_rng(4)
    stream, other = (np.round(1000 * streams.vibration(rng, *a)) for a in ((0.1, 800), (0.18, 32)))
    send(sim_port, "other", other)
    send(sim_port, "stream", stream)
    run(sim_port, TIMED)
    assert ask(sim_port, "heard[31::8]") == model.predict(stream).tolist()
    assert ask(sim_port, "list(answers)") == model.predict(other).tolist()


def test_two_loads_share_their_learning_and_not_their_windows(sim_port):
    rng = np.random.default_rng(1)
    recordings, labels = streams.gestures(rng, MOVES, 1)
    stream, _ = streams.with_rest(rng, recordings, 40)
    model = start(sim_port, "gestures")
    send(sim_port, "stream", stream)
    run(sim_port, "other = udelta.load('gestures')")
    found = ask(sim_port, "[(model.push(stream[0]), other.push(row)) for row in stream]")
    assert [pair for pair in found if any(pair)] == [(None, label) for label in labels]
    send(sim_port, "again", recordings[0])
    run(sim_port, "for each in (other, model, other): each.learn(again, 'shake')")
    model.learn(recordings[:1] * 3, ["shake"] * 3)
    expected = model.confidence(recordings[:1])[0]
    for each in ("model", "other"):
        assert ask(sim_port, f"{each}.predict(again) and {each}.confidence") == expected
