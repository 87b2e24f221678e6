"""One layer from floating point to integers.

A sum is rescaled by a shift alone. So the outputs get the unit that suits them, and the weights
get the finest unit that is a power of two away from it and leaves them in range.
"""

import math
from typing import NamedTuple

import numpy as np

from microdelta.quantize.rounding import compensated
from microdelta.training import adaptable
from microdelta.training.activations import Array
from microdelta_firmware.errors import MicrodeltaError
from microdelta_firmware.model import tables
from microdelta_firmware.model.layer import (
    HARD,
    SIGNED_OFFSET,
    SMOOTH,
    SUM_LIMIT,
    WEIGHT_LIMIT,
    Layer,
)
from microdelta_firmware.model.scaling import Floats, Ints

# The bias gets a quarter of a sum's range, and the products get the rest.
BIAS_LIMIT = SUM_LIMIT // 4 - 1
PRODUCT_LIMIT = SUM_LIMIT - SUM_LIMIT // 4
SHIFTS = range(-14, 25)
BIAS_INPUTS = 16  # learning may take a bias as far as this many of the largest products
LEAST_LEARNING_WEIGHT = 0.25  # learning may reach this much even if training left none so large


class Format(NamedTuple):
    """Integers in low..high, each count worth `unit`."""

    low: int
    high: int
    unit: float

    @property
    def largest(self) -> int:
        return max(self.high, -self.low)


def largest_input(bits: int, fan_in: int, learns: bool, signed: bool) -> int:
    """The largest integer that a layer takes in: it shares a sum's range with the weights."""
    if bits == 8:
        return 63 if signed else 127
    # A weight that learns also needs low bits, to gather small updates in.
    share = math.isqrt(PRODUCT_LIMIT // fan_in // (12 if learns else 3))
    return min(max(1 << (share.bit_length() - 1), 128), 8192) - 1


def is_signed(activation: str) -> bool:
    return activation == "linear" or activation.endswith("bipolar")


def output_format(activation: str, high: int, reach: float) -> Format:
    """The format of a layer's y. `reach` is the real value at which ReLU and linear saturate."""
    if activation == "softmax":
        return Format(0, tables.ONE - 1, 1 / tables.ONE)
    unit = (1.0 if activation in (*SMOOTH, *HARD) else reach) / high
    return Format(-high if is_signed(activation) else 0, high, unit)


def quantize_layer(
    weights: Floats,
    activation: str,
    mean_net: Array,
    x: Ints,
    given: Format,
    result: Format,
    bits: int,
    learns: bool,
    reach: float = LEAST_LEARNING_WEIGHT,
) -> Layer:
    """The integer layer closest to `weights`, between inputs `given` and outputs `result`.

    The bias makes the sum at the mean integer input equal the float layer's mean net, which
    cancels the steady part of all rounding so far. Learning may take a weight to `reach`.
    """
    dropped, inputs = 16 - bits, weights.shape[1]
    mean_x = x.mean(axis=0)
    most = WEIGHT_LIMIT >> dropped if dropped else SIGNED_OFFSET - 1
    top = min(most, PRODUCT_LIMIT // (inputs * given.largest))
    largest = float(np.abs(weights).max())
    if learns:
        largest = max(largest * adaptable.WEIGHT_HEADROOM, reach)
    largest_bias = float(np.abs(mean_net - weights @ mean_x * given.unit).max())
    finest = max(largest * given.unit / top, 2 * largest_bias / BIAS_LIMIT)

    step = _step(activation, result)
    shift = _shift(step, finest)
    sum_unit = math.ldexp(step, -shift)
    steps = weights * (given.unit / sum_unit)
    stored = _stored(compensated(steps, x, top) if bits == 8 else steps, dropped, learns)
    bias = np.round(mean_net / sum_unit - (stored >> dropped) @ mean_x).astype(np.int64)
    if activation not in HARD and shift > 0:
        bias += 1 << (shift - 1)
    bias_limit = min(
        BIAS_LIMIT, max(2 * int(np.abs(bias).max()), BIAS_INPUTS * top * given.largest)
    )
    return Layer(
        stored,
        bias,
        bits,
        activation,
        shift,
        result.low,
        result.high,
        sum_unit,
        result.unit,
        weight_limit=((top + 1) << dropped) - 1 if learns else 0,
        bias_limit=bias_limit if learns else 0,
    )


def _step(activation: str, result: Format) -> float:
    """The real value of one count of `sum >> shift`."""
    if activation == "softmax":
        return math.log(2) / (1 << tables.OCTAVE_BITS)
    return 1 / (1 << tables.NET_BITS) if activation in SMOOTH else result.unit


def _shift(step: float, finest: float) -> int:
    """The largest shift that keeps one count of the sum worth at least `finest`."""
    for shift in reversed(SHIFTS):
        if math.ldexp(step, -shift) >= finest:
            return shift
    raise MicrodeltaError(
        "The weights are too large for fixed point. Train with a smaller rate, or fewer epochs."
    )


def _stored(weights: Floats, dropped: int, learns: bool) -> Ints:
    """Weights in 16 bits, such that flooring away the `dropped` bits rounds to the nearest."""
    if learns and dropped:
        return np.floor((weights + 0.5) * (1 << dropped)).astype(np.int64)
    return np.round(weights).astype(np.int64) << dropped
