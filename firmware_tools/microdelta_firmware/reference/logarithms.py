"""Logarithms and ratios in integers."""

import numpy as np

from microdelta_firmware.model.features.base import LOG_BITS, RATIO_BITS
from microdelta_firmware.model.scaling import Ints


def log2(values: Ints | int) -> Ints:
    """Of values from 1, in Q8: exact at powers of two, and straight between them."""
    octave = np.frexp(values)[1].astype(np.int64) - 1
    result: Ints = ((octave - 1) << LOG_BITS) + (np.left_shift(values, LOG_BITS) >> octave)
    return result


def exp2(logarithms: Ints) -> Ints:
    """The way back from `log2`, rounded down."""
    octave, part = np.divmod(logarithms, 1 << LOG_BITS)
    result: Ints = (((1 << LOG_BITS) + part) << octave) >> LOG_BITS
    return result


def ratio(part: Ints, whole: Ints) -> Ints:
    """part / whole in Q8, rounded towards 0, where |part| < whole."""
    result: Ints = np.sign(part) * ((np.abs(part) << RATIO_BITS) // whole)
    return result
