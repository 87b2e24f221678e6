"""More to train on: no gesture is cut the same twice, and no machine sounds the same twice."""

from collections.abc import Sequence

import numpy as np

from microdelta.windows.features import rows
from microdelta_firmware.model.features import Spectrum, Statistics
from microdelta_firmware.model.features.base import LOG_BITS
from microdelta_firmware.model.scaling import Floats, Ints
from microdelta_firmware.model.window import MIN_LENGTH, Trigger, Window

VARIANTS = 7
ENOUGH_ROWS = 8000
RECUT = 0.15  # of a recording's length, that each end may move
BAND_NOISE = 1 << (LOG_BITS - 1)  # half an octave
CLEAR_OF_NOISE = 8  # deviations of it, at least, between the means of any two classes


def variants(window: Window, recordings: Sequence[Floats], table: Floats, classes: Ints) -> Floats:
    """Features like those in each row of `table`: (recordings, variants, features)."""
    count, last = min(VARIANTS, ENOUGH_ROWS // len(recordings)), window.kinds[-1]
    if isinstance(last, Spectrum):
        # The spread is a logarithm too, where it stands alone beside the bands.
        alone = window.features == last.count(window.channels) + window.channels
        bands = window.features if alone else last.count(window.channels)
        return _coloured(table, bands, classes, count)
    if window.whole and window.features == window.channels:
        return _moments(window, recordings, count)
    shaped = any(isinstance(kind, Statistics) and kind.parts for kind in window.kinds)
    return _cuts(window, recordings, count if window.whole and shaped else 0)


def _coloured(table: Floats, bands: int, classes: Ints, count: int) -> Floats:
    """With each of the last `bands` features moved, so that the network leans on no single one."""
    means = np.array([table[classes == each, -bands:].mean(axis=0) for each in np.unique(classes)])
    gaps = [np.linalg.norm(means[:n] - means[n], axis=1).min() for n in range(1, len(means))]
    noise = min(BAND_NOISE, min(gaps, default=0) / CLEAR_OF_NOISE)
    copies = np.repeat(table[:, None], count, axis=1)
    copies[..., -bands:] += np.random.default_rng(0).normal(0, noise, (len(table), count, bands))
    return copies


def _cuts(window: Window, recordings: Sequence[Floats], count: int) -> Floats:
    """Neither a person nor the trigger starts and ends a gesture the same twice."""
    table = np.empty((len(recordings), count, window.features))
    rng = np.random.default_rng(0)
    for variant in range(count):
        cuts = [_recut(recording, rng) for recording in recordings]
        if variant % 2 == 0:
            poses = (recordings[other][0] for other in rng.permutation(len(cuts)))
            cuts = [_posed(*pair, window.trigger, rng) for pair in zip(cuts, poses, strict=True)]
        table[:, variant] = rows(window, cuts)
    return table


def _moments(window: Window, recordings: Sequence[Floats], count: int) -> Floats:
    """A level is told as well by any two readings in a row."""
    table = np.empty((len(recordings), count, window.features))
    for variant in range(count):
        cuts = [each[(len(each) - 1) * variant // count :][:MIN_LENGTH] for each in recordings]
        table[:, variant] = rows(window, cuts)
    return table


def _recut(recording: Floats, rng: np.random.Generator) -> Floats:
    """Past its ends a recording is mirrored, which keeps its level and its spread."""
    last = len(recording) - 1
    start, end = (rng.uniform(-RECUT, RECUT, 2) * last).astype(int)
    cut: Floats = recording[last - np.abs(last - np.abs(np.arange(start, last + end + 1)))]
    return cut


def _posed(recording: Floats, pose: Floats, trigger: Trigger, rng: np.random.Generator) -> Floats:
    """As the trigger would cut it, had the board come to rest in another pose, or begun in it."""
    reach = np.ptp(recording, axis=0)
    pose = pose.clip(recording.min(axis=0) - reach, recording.max(axis=0) + reach)
    before, after = trigger.lead * int(rng.integers(2)), trigger.lag + trigger.tail
    return np.vstack([np.tile(pose, (before, 1)), recording, np.tile(pose, (after, 1))])
