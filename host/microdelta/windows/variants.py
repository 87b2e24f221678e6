"""More to train on: neither a person nor the trigger starts and ends a gesture the same twice."""

from collections.abc import Sequence

import numpy as np

from microdelta.windows.features import rows
from microdelta_firmware.model.scaling import Floats
from microdelta_firmware.model.window import Trigger, Window

VARIANTS = 7
ENOUGH_ROWS = 8000
RECUT = 0.15  # of a recording's length, that each end may move


def variants(window: Window, recordings: Sequence[Floats]) -> Floats:
    """The features of each recording, cut in other ways: (recordings, variants, features)."""
    count = min(VARIANTS, ENOUGH_ROWS // len(recordings))
    table = np.empty((len(recordings), count, window.features))
    rng = np.random.default_rng(0)
    for variant in range(count):
        cuts = [_recut(recording, rng) for recording in recordings]
        if variant % 2 == 0:
            poses = (recordings[other][0] for other in rng.permutation(len(cuts)))
            cuts = [_posed(*pair, window.trigger, rng) for pair in zip(cuts, poses, strict=True)]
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
