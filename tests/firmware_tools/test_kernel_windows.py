"""The window operations equal the reference on every target."""

import itertools
from array import array

import numpy as np
import pytest

from microdelta_firmware.model.features import Levels, Spectrum, Statistics
from microdelta_firmware.model.features.tones import MAX_SEGMENT
from microdelta_firmware.model.fronts import Windowed
from microdelta_firmware.model.heads import Quantities
from microdelta_firmware.model.layer import Layer
from microdelta_firmware.model.network import Network
from microdelta_firmware.model.scaling import Scaling
from microdelta_firmware.model.window import MAX_LENGTH, READING_HIGH
from microdelta_firmware.reference import forward
from microdelta_firmware.reference.window import features, thin
from microdelta_firmware.reference.window_stream import reports
from support.kernels import EVERY_TARGET, MAIN_TARGETS, play
from support.streams import tones, window_of
from udelta import ops


def mirror(window):
    """A regression that gives the features back, each to the last bit."""
    names = window.feature_names(["x"] * window.channels)
    center = [8192 * name.endswith(("level", "imum")) for name in names]
    scaling = Scaling.around(center, np.ones(len(names)), -8192, 8191)
    eye = np.eye(len(names), dtype=np.int64)
    layer = Layer(eye, 0 * eye[0], 16, "linear", 0, -8192, 8191, 1.0, 1.0)
    return Network(Windowed(scaling, 1.0, window), (layer,), Quantities(scaling))


class Script:
    """Calls, with the results and the features that the reference expects."""

    def __init__(self, window):
        self.window, self.network = window, mirror(window)
        self.calls, self.results, self.outputs, self.expected = [], [], [], []

    def call(self, op, data, result):
        self.calls.append((op, data))
        self.results.append(result)

    def expect(self, readings):
        self.expected.append(features(self.window, forward.scale(self.window.scaling, readings)))
        self.outputs.append(array("f", [0] * self.window.features))
        if len(self.outputs) % 2:  # as the network gets them, and as a user does
            self.call(ops.INFER, None, 0)
            self.call(ops.RESULT, self.outputs[-1], 0)
        else:
            self.call(ops.FEATURES, self.outputs[-1], ops.READY)

    def recording(self, readings):
        for number, reading in enumerate(readings, 1):
            self.call(ops.PUSH + ops.ARGUMENT * number, array("h", reading), 0)
        self.call(ops.WINDOW + ops.ARGUMENT * len(readings), None, ops.READY)
        self.expect(readings)

    def check(self, target):
        results, _ = play(target, self.network, self.calls)
        assert results == self.results
        np.testing.assert_array_equal(self.outputs, self.expected)


def bursts(rng, channels):
    """Motion and calm of many lengths: bumps, gestures with pauses, and too long ones."""
    parts = []
    for calm, motion in [(1, 8), (9, 1), (9, 6), (4, 5), (12, 55), (7, 17), (30, 0)]:
        parts += [np.full((calm, channels), 8000), rng.integers(-500, 17000, (motion, channels))]
    return np.concatenate(parts)


def live(script, rng):
    """Push a stream, with refused readings and a whole recording in the middle of it."""
    window = script.window
    readings = bursts(rng, window.channels)
    due = dict(reports(window, forward.scale(window.scaling, readings)))
    assert len(due) >= 3
    script.call(ops.WINDOW, None, 0)
    for pushed, reading in enumerate(readings, 1):
        script.call(ops.PUSH, array("hf"[pushed % 2], reading), int(pushed in due))
        if pushed in due:
            script.expect(readings[due[pushed]])
        if pushed == 60:
            script.call(ops.PUSH, array("f", [*reading[1:], float("nan")]), ops.NOT_A_NUMBER)
            script.call(ops.PUSH, array("h", [*reading, 0]), ops.WRONG_LENGTH)
            script.recording(readings[20:29])
    script.call(ops.WINDOW, None, ops.READY if window.whole else ops.AT_REST)
    script.expect(readings[due[max(due)]] if window.whole else readings[-window.length :])


@pytest.mark.parametrize(
    ("target", "hop"), [*zip(EVERY_TARGET, itertools.cycle((5, 0))), ("m0", 0), ("bytecode", 5)]
)
def test_streams_and_recordings(target, hop):
    script, rng = Script(window_of(hop=hop)), np.random.default_rng(hop)
    live(script, rng)
    for count in (1, 3, 23):
        script.recording(rng.integers(-500, 17000, (count, 3)))
    script.recording(np.tile([[0, READING_HIGH, 77], [READING_HIGH, 0, 77]], (11, 1)))
    script.call(ops.PUSH + ops.ARGUMENT * 24, array("h", [0, 0, 0]), ops.WRONG_LENGTH)
    script.call(ops.WINDOW + ops.ARGUMENT * 24, None, ops.WRONG_LENGTH)
    script.check(target)


@pytest.mark.parametrize(("hop", "piece"), [(0, 1), (0, 4), (5, 1)])
def test_a_flat_array_is_read_in_one_call(hop, piece):
    script, rng = Script(window_of(hop=hop, piece=piece)), np.random.default_rng(hop)
    for code, count in zip("bBhHif", (23, 24, 46, 47, 100, 30), strict=True):
        readings = rng.integers(0, 128 if code in "bB" else 17000, (count, 3))
        script.call(ops.READ + ops.ARGUMENT * count, array(code, readings.flat), ops.READY)
        script.expect(thin(script.window, readings))
        for wrong in (0, count - 1, count + 1):
            script.call(
                ops.READ + ops.ARGUMENT * wrong, array(code, readings.flat), ops.WRONG_LENGTH
            )
    script.call(ops.READ + ops.ARGUMENT * 23, array("f", [1] * 68 + [np.nan]), ops.NOT_A_NUMBER)
    script.check("rv32" if hop else "m0")


@pytest.mark.parametrize(
    ("hop", "measures"), [(1, ("level",)), (10, ("roughness", "maximum")), (13, ("spread",))]
)
def test_one_channel_with_the_fewest_features(hop, measures):
    script = Script(window_of(channels=1, length=10, hop=hop, kinds=[Statistics(measures)]))
    live(script, np.random.default_rng(hop))
    script.check("m0")


def test_the_longest_window_at_full_swing_does_not_overflow():
    narrow = tones((0, 1 << 15, MAX_SEGMENT), (1, 16, MAX_SEGMENT), (0, 1 << 15, 1))
    kinds = [Statistics(parts=4, paired=True), narrow, Spectrum(256, (1, 2, 128))]
    kinds.append(Levels(128, (1, 3, 64)))
    script = Script(window_of(channels=2, length=MAX_LENGTH, kinds=kinds))
    place = np.arange(MAX_LENGTH)
    script.recording(READING_HIGH * np.column_stack([place % 2, place >= MAX_SEGMENT]))
    script.check("m3")


@pytest.mark.parametrize("target", MAIN_TARGETS)
def test_a_spectrum_over_time(target):
    kinds = [Spectrum(64, (2, 3, 7, 20, 31), slices=3)]
    script = Script(window_of(channels=2, length=300, kinds=kinds))
    rng = np.random.default_rng(0)
    for count in (3, 63, 96, 260):  # under a frame, frames that overlap, and quiet ones
        loudness = np.repeat(rng.choice([3, 300, 9000], (5, 2)), 64, axis=0)[:count]
        script.recording(8000 + (loudness * rng.uniform(-1, 1, (count, 2))).astype(int))
    script.recording(np.full((64, 2), 77))
    script.check(target)


@pytest.mark.parametrize("frame", [16, 256])
def test_square_waves_at_full_swing_do_not_overflow_the_transform(frame):
    script = Script(window_of(channels=1, length=512, kinds=[Spectrum(frame, (1, 3, frame // 2))]))
    place = np.arange(2 * frame)[:, None]
    for period in (2, 3, 4, 8, frame, 2 * frame):
        script.recording(READING_HIGH * (place % period < min(period // 2, frame)))
    script.check("m0")
