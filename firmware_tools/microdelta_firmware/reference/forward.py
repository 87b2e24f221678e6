"""Prediction in integers. Arrays hold one row, or a batch with the columns last."""

import numpy as np
from numpy.typing import ArrayLike, NDArray

from microdelta_firmware.errors import MicrodeltaError
from microdelta_firmware.model import tables
from microdelta_firmware.model.layer import HARD, SMOOTH, SUM_LIMIT, Layer
from microdelta_firmware.model.precise import PreciseLayer
from microdelta_firmware.model.scaling import GAIN_BITS, Ints, Scaling
from microdelta_firmware.reference import precise


def clip(values: Ints, low: ArrayLike, high: ArrayLike) -> Ints:
    """np.clip, at a quarter of its cost on one short row."""
    result: Ints = np.minimum(np.maximum(values, low), high)
    return result


def counts(scaling: Scaling, readings: ArrayLike) -> Ints:
    """Readings as counts from the scaling's low end, within +-2^29."""
    with np.errstate(over="ignore"):
        values = np.asarray(readings, np.float32).astype(np.float64)
    if np.isnan(values).any():
        raise MicrodeltaError("A reading holds a NaN. Leave that row out, or fill the gap.")
    found = np.floor(np.ldexp(values, scaling.exponent)) - scaling.origin
    return np.asarray(np.clip(found, -SUM_LIMIT, SUM_LIMIT), np.int64)


def scale(scaling: Scaling, readings: ArrayLike) -> Ints:
    """Readings in the sensor's units to integers. Anything out of range saturates."""
    within = clip(counts(scaling, readings), 0, scaling.span)
    return scaling.low + (within * scaling.gain >> GAIN_BITS)


def unscale(scaling: Scaling, outputs: Ints) -> NDArray[np.float32]:
    """A regression's integer outputs to the target's units."""
    slope, offset, exponent = scaling.inverse
    counts = (outputs >> scaling.lift) * slope + offset
    return np.ldexp(counts.astype(np.float32), exponent.astype(np.int32))


def sums(weights: Ints, bias: Ints, dropped_bits: int, x: Ints) -> Ints:
    """One layer's sums, within +-2^29. float64 holds them exactly, and multiplies far faster."""
    products = x.astype(np.float64) @ (weights >> dropped_bits).T.astype(np.float64)
    return bias + products.astype(np.int64)


def rescale(values: Ints, shift: int, low: int, high: int) -> Ints:
    """floor(values / 2^shift), saturated."""
    return clip(values >> shift if shift >= 0 else values << -shift, low, high)


def activate(layer: Layer, total: Ints) -> Ints:
    """A layer's outputs from its sums, for every activation but softmax."""
    if isinstance(layer, PreciseLayer):
        return precise.activate(layer, total)
    if layer.activation in HARD:
        return np.where(total >= 0, layer.high, layer.low)
    if layer.activation not in SMOOTH:
        return rescale(total, layer.shift, layer.low, layer.high)
    # tanh(net / 2) is the logistic function stretched to -1..1, so one table serves both.
    net = rescale(total, layer.shift, -tables.NET_LIMIT, tables.NET_LIMIT - 1) + tables.NET_LIMIT
    knot, between = np.divmod(net, 1 << tables.KNOT_BITS)
    below, above = tables.LOGISTIC[knot], tables.LOGISTIC[knot + 1]
    share: Ints = below + ((above - below) * between >> tables.KNOT_BITS)  # Q14
    return layer.low + ((share * (layer.high - layer.low) + tables.ONE // 2) >> tables.ONE_BITS)


def odds(layer: Layer, total: Ints) -> Ints:
    """Softmax before its division: e^(sum - the largest sum), Q14."""
    gap = rescale(total.max(axis=-1, keepdims=True) - total, layer.shift, 0, tables.GAP_LIMIT)
    octaves, part = np.divmod(gap, 1 << tables.OCTAVE_BITS)
    result: Ints = tables.HALVING[part] >> octaves
    return result


def confidence(layer: Layer, total: Ints) -> Ints:
    """How sure the winning class is, Q14, from the sums of the classes in use.

    The winner has the largest sum, and the first of equals wins.
    """
    if layer.activation == "softmax":
        result: Ints = tables.ONE * tables.ONE // odds(layer, total).sum(axis=-1)
        return result
    off, on = layer.off_on
    return (clip(activate(layer, total.max(axis=-1)), off, on) - off) * tables.ONE // (on - off)
