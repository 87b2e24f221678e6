"""A precise layer in integers. Arrays hold one row, or a batch with the columns last."""

import numpy as np

from microdelta_firmware.model import precise
from microdelta_firmware.model.layer import SMOOTH, Layer
from microdelta_firmware.model.precise import FULL, FULL_BITS, HALF_BITS, KNOT_BITS, PreciseLayer
from microdelta_firmware.model.scaling import Ints

_AT_ONCE = 1 << 14  # products; more are made a column at a time, to spare memory


def sums(layer: PreciseLayer, x: Ints, inputs: Ints) -> Ints:
    """Within +-2^29. `inputs` are the network's, for the direct path."""
    total = layer.bias + _products(layer.weights, x)
    return total + _products(layer.direct, inputs) if layer.direct_inputs else total


def activate(layer: Layer, total: Ints) -> Ints:
    net = total >> layer.shift if layer.shift >= 0 else total << -layer.shift
    if layer.activation not in SMOOTH:
        return np.asarray(np.minimum(np.maximum(net, layer.low), layer.high))
    y = bipolar(net)
    return y if layer.activation == "bipolar" else (y + FULL) >> 1


def bipolar(net: Ints) -> Ints:
    """tanh(net / 2), from Q24 to Q28. The net saturates at +-16."""
    knot, between = np.divmod(np.minimum(np.abs(net), precise.NET_LIMIT), 1 << KNOT_BITS)
    before, here, after = (precise.SPLINE[knot + step] for step in range(3))
    bend = (before - 2 * here + after) >> (1 + precise.BEND_DROP)
    coarse = between >> (KNOT_BITS - HALF_BITS)  # Q14
    slope = here - before + (bend * coarse >> (HALF_BITS - precise.BEND_DROP))
    y: Ints = np.sign(net) * (((before + here) >> 1) + (slope * between >> KNOT_BITS))
    return y


def _products(weights: Ints, x: Ints) -> Ints:
    """Each is floored on its own."""
    if x.size * len(weights) <= _AT_ONCE:
        return np.asarray((x[..., None, :] * weights >> FULL_BITS).sum(axis=-1))
    total = np.zeros((*x.shape[:-1], len(weights)), np.int64)
    for column, row in enumerate(weights.T):
        total += x[..., column, None] * row >> FULL_BITS
    return total
