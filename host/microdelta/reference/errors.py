"""Each unit's error, in integers within +-2^14: at the output, then carried back."""

import numpy as np

from microdelta.reference.forward import activate, odds, rescale
from microdelta_firmware.learning import ERROR_BITS, ERROR_LIMIT, Learning, back_bits, slope_shift
from microdelta_firmware.network import HARD, SMOOTH, Layer
from microdelta_firmware.scaling import Ints
from microdelta_firmware.tables import ONE, ONE_BITS

Wanted = int | Ints  # a class's number, or a regression's scaled outputs


def outputs(learning: Learning, layer: Layer, total: Ints) -> Ints:
    """What the wanted outputs are compared with."""
    if layer.activation == "softmax":
        shares = odds(layer, total)
        return shares * (ONE * ONE // int(shares.sum())) >> ONE_BITS
    if learning.lms:
        return rescale(total, learning.net_shift, -ERROR_LIMIT, ERROR_LIMIT)
    return activate(layer, total)


def output_error(learning: Learning, y: Ints, wanted: Wanted, limit: int) -> Ints:
    """wanted - y, within +-limit."""
    if isinstance(wanted, int):
        error = learning.off - y
        error[wanted] += learning.on - learning.off
    else:
        error = wanted - y
    return rescale(error, learning.steps[-1].error_shift, -limit, limit)


def carry_back(layer: Layer, weights: Ints, dropped_bits: int, error: Ints, shift: int) -> Ints:
    """The error of a layer's inputs, from that of its rows."""
    total = error @ (weights >> back_bits(layer.rows, dropped_bits))
    return rescale(total + (1 << shift >> 1), shift, -ERROR_LIMIT, ERROR_LIMIT)


def times_slope(layer: Layer, y: Ints, error: Ints) -> Ints:
    """error * f', with f' taken from the output y."""
    if layer.activation == "relu":
        return error * (y > 0)
    if layer.activation in SMOOTH:
        shift = slope_shift(layer.low, layer.high)
        slope = rescale((y - layer.low) * (layer.high - y), shift, 0, ERROR_LIMIT)
        return error * slope + ERROR_LIMIT // 2 >> ERROR_BITS
    return np.zeros_like(error) if layer.activation in HARD else error
