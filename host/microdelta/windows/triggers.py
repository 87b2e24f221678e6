"""Working out from the training recordings what is motion and what is rest."""

import re
from collections.abc import Sequence
from itertools import compress
from typing import Any

import numpy as np
from numpy.typing import NDArray

from microdelta_firmware.model.scaling import Floats, Ints
from microdelta_firmware.model.window import MAX_LENGTH, Trigger
from microdelta_firmware.reference.window_stream import movement

LAGS_PER_RECORDING = 24  # so that the lag follows the sample rate
LONGEST_LAG = 4  # times that
CLEAR = 7  # the weakest motion should be this many times the noise
SMOOTH = 2  # a channel that varies this many times as much as its steps do is not noise
STRONG = 90  # a recording's strength is this percentile of its movement
MARGIN = 2.5  # the threshold is this far under the weakest motion
LEAST_SHARE = 0.6  # of the shortest motion
ODD_ONES = 2  # percent of gestures that may be misfires, with no motion in them
LIVELY = 5  # motion is this many times the noise
FAINT = 20  # a class this far under the strongest, and near the noise, is rest by any name
REST_NAME = re.compile(
    r"(?<![a-z])(rest(ing)?|idle|still|stationary|quiet|none|nothing|background)(?![a-z])", re.I
)

NEVER_RESTS = Trigger(np.zeros(1, np.int64), lag=1, threshold=-1, least=1, patience=1)


def for_windows(windows: Sequence[Ints]) -> Trigger:
    """For scaled fixed windows. Each must get its label, so rest is far stiller than any."""
    longest = _lag(windows)
    channels = _lively_channels(windows, longest)
    # A vibration cannot be seen at a lag of its own period.
    options = {lag: _moves(windows, channels, lag) for lag in (longest, -(-longest // 2), 1)}
    lag = max(options, key=lambda lag: _strengths(options[lag]).min())
    threshold = int(_strengths(options[lag]).min() / MARGIN)
    if threshold < 1:
        return NEVER_RESTS
    moments = [np.flatnonzero(each > threshold) for each in options[lag]]
    least = max(int(LEAST_SHARE * min(map(len, moments))), 1)
    wait = max(_longest_pause(np.append(-1, each[:least])) for each in moments)
    return Trigger(channels, lag, threshold, least, min(2 * wait + _stretch(lag), MAX_LENGTH))


def for_gestures(recordings: Sequence[Ints], labels: NDArray[Any] | None) -> Trigger:
    """For scaled whole recordings: it cuts a stream into stretches that look like them."""
    lag = _lag(recordings)
    usable = [number for number, each in enumerate(recordings) if len(each) > lag]
    if not usable:
        return NEVER_RESTS
    recordings = [recordings[number] for number in usable]
    channels, shortest = _lively_channels(recordings, lag), min(map(len, recordings))
    rests = np.zeros(len(recordings), bool)
    if labels is not None:
        rests = _rests(_moves(recordings, channels, lag), labels[usable], lag)
    lag = _lag_clear_of_noise(list(compress(recordings, ~rests)), channels, lag, shortest)
    moves = _moves(recordings, channels, lag)
    strength = _strengths(moves)
    weakest = np.percentile(strength[~rests], ODD_ONES)
    noise = np.median(strength[rests]) if rests.any() else 0
    threshold = int(max(weakest / MARGIN, np.sqrt(weakest * min(noise, weakest))))
    gestures = [each > threshold for each, rest in zip(moves, rests, strict=True) if not rest]
    gestures = [moving for moving in gestures if moving.any()]
    if threshold < 1 or not gestures:
        return NEVER_RESTS
    least = max(int(LEAST_SHARE * np.percentile([each.sum() for each in gestures], ODD_ONES)), 1)
    pauses = [_longest_pause(np.flatnonzero(each)) for each in gestures]
    patience = min(int(1.25 * np.percentile(pauses, 100 - ODD_ONES)) + 2 * lag + 2, MAX_LENGTH)
    lead = int(np.median([each.argmax() + lag for each in gestures]))
    tail = int(np.median([each[::-1].argmax() for each in gestures]))
    return Trigger(channels, lag, threshold, least, patience, lead, min(tail, patience))


def _lag(recordings: Sequence[Ints]) -> int:
    return max(int(np.median([len(each) for each in recordings])) // LAGS_PER_RECORDING, 1)


def _lag_clear_of_noise(gestures: Sequence[Ints], channels: Ints, usual: int, below: int) -> int:
    """Motion grows with the lag and noise does not, so a noisy sensor gets a longer one."""
    # Smooth motion all but cancels in a second difference, and noise grows by the root of 3.
    bends = np.concatenate([np.abs(np.diff(each[:, channels], 2, axis=0)) for each in gestures])
    noise = np.median(bends.sum(axis=1)) / np.sqrt(3) if len(bends) else 0
    for lag in range(usual, min(LONGEST_LAG * usual + 1, below), usual):
        if np.percentile(_strengths(_moves(gestures, channels, lag)), ODD_ONES) > CLEAR * noise:
            break
    return lag


def _stretch(lag: int) -> int:
    """Readings enough to tell a calm from a turning point."""
    return 4 * lag + 4


def _moves(recordings: Sequence[Ints], channels: Ints, lag: int) -> list[Ints]:
    return [movement(each[:, channels], lag)[lag:].sum(axis=1) for each in recordings]


def _strengths(moves: Sequence[Ints]) -> Floats:
    return np.array([np.sort(each)[len(each) * STRONG // 100] for each in moves], np.float64)


def _longest_pause(moments: Ints) -> int:
    return int(np.diff(moments).max(initial=1)) - 1


def _stretch_means(moves: Ints, lag: int) -> Floats:
    """The mean movement in each stretch; with channels, of each channel."""
    size = min(_stretch(lag), len(moves))
    stretches = moves[: len(moves) // size * size].reshape(-1, size, *moves.shape[1:])
    result: Floats = stretches.mean(axis=1)
    return result


def _lively_channels(recordings: Sequence[Ints], lag: int) -> Ints:
    """Those that come and go or move smoothly, if any do. Pure noise would drown the others."""
    means = np.concatenate([_stretch_means(movement(each, lag)[lag:], lag) for each in recordings])
    calm, busy = np.percentile(means, [100 - STRONG, STRONG], axis=0)
    # In recordings that are cut close, a channel that every gesture moves is never calm.
    smoothness = [each.std(axis=0) / (np.diff(each, axis=0).std(axis=0) + 1) for each in recordings]
    lively = (busy > LIVELY * calm) | (np.percentile(smoothness, STRONG, axis=0) > SMOOTH)
    return np.flatnonzero(lively | ~lively.any())


def _rests(moves: Sequence[Ints], labels: NDArray[Any], lag: int) -> NDArray[np.bool_]:
    """For each recording, whether its class stands for rest. The strongest class never does."""
    calm = np.percentile([_stretch_means(each, lag).min() + 1 for each in moves], 100 - STRONG)
    names, member = np.unique(labels.astype(str), return_inverse=True)
    strength = _strengths(moves)
    typical = np.array([np.median(strength[member == number]) for number in range(len(names))])
    named = np.array([REST_NAME.search(name) is not None for name in names])
    faint = typical < min(LIVELY * calm, typical.max() / FAINT)
    rests: NDArray[np.bool_] = faint | named & (typical < typical.max() / MARGIN)
    return rests[member]
