"""Errors carried back through the layers, in integers within +-2^14."""

import numpy as np

from microdelta_firmware.model.layer import HARD, SMOOTH, Layer
from microdelta_firmware.model.rules.backprop import (
    ERROR_BITS,
    ERROR_LIMIT,
    RANDOM_BITS,
    WAKING_BITS,
    back_bits,
    slope_shift,
)
from microdelta_firmware.model.scaling import Ints
from microdelta_firmware.reference.forward import rescale


def carry_back(layer: Layer, weights: Ints, error: Ints, shift: int) -> Ints:
    """The errors of a layer's inputs, from those of its rows."""
    total, half = error @ (weights >> back_bits(layer)), (1 << shift) // 2
    return rescale(total + half, shift, -ERROR_LIMIT, ERROR_LIMIT)


def through_units(layer: Layer, y: Ints, error: Ints, waking: bool) -> Ints:
    """A hidden layer's errors. None raises a ReLU unit that is saturated.

    Without `waking` a ReLU unit that stays at 0 never learns again, and in time few would be left.
    """
    if layer.activation != "relu":
        return times_slope(layer, y, error)
    if waking:
        error = np.where(y > 0, error, np.maximum(error, 0) >> WAKING_BITS)
    result: Ints = error * ((y > 0) | waking) * ((y < layer.high) | (error < 0))
    return result


def times_slope(layer: Layer, y: Ints, error: Ints) -> Ints:
    """error * f', with f' taken from the output y."""
    if layer.activation == "relu":
        return error * (y > 0)
    if layer.activation in SMOOTH:
        slope = rescale((y - layer.low) * (layer.high - y), slope_shift(layer), 0, ERROR_LIMIT)
        return (error * slope + ERROR_LIMIT // 2) >> ERROR_BITS
    return np.zeros_like(error) if layer.activation in HARD else error


def dithered(values: Ints, shift: int, random: int) -> Ints:
    """values / 2^shift, rounded up just as often as makes the mean exact."""
    return (values + ((random << shift) >> RANDOM_BITS)) >> shift
