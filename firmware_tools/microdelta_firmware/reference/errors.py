"""Each unit's error, in integers within +-2^14: at the output, then carried back."""

import numpy as np

from microdelta_firmware.model.learning import (
    ERROR_BITS,
    ERROR_LIMIT,
    SLIGHT_BITS,
    WAKING_BITS,
    Learning,
    back_bits,
    slope_shift,
)
from microdelta_firmware.model.network import HARD, SMOOTH, Layer
from microdelta_firmware.model.scaling import Ints
from microdelta_firmware.model.tables import ONE, ONE_BITS
from microdelta_firmware.reference.forward import activate, odds, rescale

Wanted = int | Ints  # a class's number, or a regression's scaled outputs


def outputs(learning: Learning, layer: Layer, total: Ints) -> Ints:
    """What the wanted outputs are compared with."""
    if layer.activation == "softmax":
        shares = odds(layer, total)
        return shares * _reciprocal(int(shares.sum())) >> ONE_BITS
    if learning.lms:
        return rescale(total, learning.net_shift, -ERROR_LIMIT, ERROR_LIMIT)
    return activate(layer, total)


def output_error(
    learning: Learning, layer: Layer, total: Ints, wanted: Wanted, plain: bool
) -> Ints:
    """wanted - output. Only the plain rules multiply by f', which would stall a saturated unit."""
    y = outputs(learning, layer, total)
    if layer.activation == "softmax":
        error = (0 if plain else learning.off) - y
        # Errors that add up to exactly 0 cannot push all the rows towards a limit together.
        error[wanted] -= error.sum()
        return error
    if isinstance(wanted, int):
        wanted = np.where(np.arange(len(y)) == wanted, learning.on, learning.off)
    limit = ERROR_LIMIT if plain else learning.error_limit
    error = rescale(wanted - y, learning.steps[-1].error_shift, -limit, limit)
    return times_slope(layer, y, error) if plain and not learning.lms else error


def carry_back(layer: Layer, weights: Ints, dropped_bits: int, error: Ints, shift: int) -> Ints:
    """The errors of a layer's inputs, from those of its rows."""
    total = error @ (weights >> back_bits(layer.rows, dropped_bits))
    return rescale(total + (1 << shift >> 1), shift, -ERROR_LIMIT, ERROR_LIMIT)


def through_relu(layer: Layer, y: Ints, error: Ints, waking: bool) -> Ints:
    """A hidden ReLU layer's errors. None raises a unit that is saturated.

    Without `waking` a unit that stays at 0 never learns again, and in time few would be left.
    """
    if waking:
        error = np.where(y > 0, error, np.maximum(error, 0) >> WAKING_BITS)
    result: Ints = error * ((y > 0) | waking) * ((y < layer.high) | (error < 0))
    return result


def without_slight(error: Ints) -> Ints:
    """Zero the smallest errors: about a quarter of the work, for a hundredth of the effect."""
    size = np.abs(error)
    result: Ints = error * (size > np.bitwise_or.reduce(size) >> SLIGHT_BITS)
    return result


def times_slope(layer: Layer, y: Ints, error: Ints) -> Ints:
    """error * f', with f' taken from the output y."""
    if layer.activation == "relu":
        return error * (y > 0)
    if layer.activation in SMOOTH:
        shift = slope_shift(layer.low, layer.high)
        slope = rescale((y - layer.low) * (layer.high - y), shift, 0, ERROR_LIMIT)
        return error * slope + ERROR_LIMIT // 2 >> ERROR_BITS
    return np.zeros_like(error) if layer.activation in HARD else error


def _reciprocal(total: int) -> int:
    """1 / total for a total of 1 or more, both Q14: a line and a Newton step, up to 0.5% low."""
    octaves = total.bit_length() - ONE_BITS - 1
    rest = total >> octaves
    guess = (3 * ONE - rest) * 15 >> 5
    guess = guess * (2 * ONE - 1 - (rest * guess >> ONE_BITS)) >> ONE_BITS
    return guess >> octaves
