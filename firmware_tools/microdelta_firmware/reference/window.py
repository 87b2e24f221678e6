"""A window's features in integers. Arrays are (..., channels, readings) unless they say not."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from microdelta_firmware.model.scaling import Ints
from microdelta_firmware.model.window import (
    LOG_BITS,
    MAGNITUDE_SHIFT,
    PHASE_BITS,
    RATIO_BITS,
    SINE,
    SINE_BITS,
    Window,
)


def thin(window: Window, recording: NDArray[Any]) -> NDArray[Any]:
    """What a board holds of (readings, channels): evenly spaced ones, or the last fixed window."""
    if window.whole:
        return recording[:: -(-len(recording) // window.length)]
    return recording[-window.length :]


def log2(values: Ints | int) -> Ints:
    """Of values from 1, in Q8: exact at powers of two, and straight between them."""
    octave = np.frexp(values)[1].astype(np.int64) - 1
    result: Ints = ((octave - 1) << LOG_BITS) + (np.left_shift(values, LOG_BITS) >> octave)
    return result


def ratio(part: Ints, whole: Ints) -> Ints:
    """part / whole in Q8, rounded towards 0, where |part| < whole."""
    result: Ints = np.sign(part) * ((np.abs(part) << RATIO_BITS) // whole)
    return result


def band_total(deviations: Ints, step: int, segment: int) -> Ints:
    """One frequency's magnitude in each `segment` readings of (..., readings), added up."""
    place = np.arange(deviations.shape[-1])
    turn = place * step >> (PHASE_BITS - SINE_BITS)
    real, imaginary = (
        np.abs(np.add.reduceat(deviations * SINE[phase % len(SINE)], place[::segment], axis=-1))
        >> MAGNITUDE_SHIFT
        for phase in (turn + len(SINE) // 4, turn)
    )
    # Within 7% of the hypotenuse.
    magnitude = np.maximum(real, imaginary) + (3 * np.minimum(real, imaginary) >> 3)
    result: Ints = magnitude.sum(axis=-1)
    return result


def features(window: Window, readings: Ints) -> Ints:
    """Scaled readings (..., readings, channels) to (..., features), each within +-2^14."""
    x = np.ascontiguousarray(np.swapaxes(readings, -1, -2))
    count = x.shape[-1]
    level = (x.sum(axis=-1) + count // 2) // count
    deviations = x - level[..., None]
    steps = np.diff(x, prepend=x[..., :1])
    # Each total starts at one count a reading, so that a flat channel has a logarithm.
    spread = count + np.abs(deviations).sum(axis=-1)
    roughness = count + np.abs(steps).sum(axis=-1)
    size = log2(count)
    columns = [level, log2(spread) - size, x.min(axis=-1), x.max(axis=-1), log2(roughness) - size]
    for part in range(window.parts):
        start, end = (count * edge // window.parts for edge in (part, part + 1))
        columns.append(ratio(deviations[..., start:end].sum(axis=-1), spread))
    if window.paired:
        # Does the channel swing with the one before it, and does it circle around it?
        side = np.where(np.roll(deviations, 1, axis=-2) < 0, -1, 1)
        columns.append(ratio((deviations * side).sum(axis=-1), spread))
        columns.append(ratio((steps * side).sum(axis=-1), roughness))
    bands = [
        log2(count + band_total(deviations[..., channel, :], step, segment))[..., None] - size
        for channel, step, segment in window.bands.tolist()
    ]
    return np.concatenate([np.stack(columns, axis=-1).reshape(*x.shape[:-2], -1), *bands], axis=-1)
