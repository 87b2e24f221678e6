"""The precise format: 32-bit words, in which values and weights have 28 bits and a sign."""

from dataclasses import dataclass, field
from typing import ClassVar, Self

import numpy as np

from microdelta_firmware.errors import MicrodeltaError
from microdelta_firmware.model.layer import SMOOTH, Layer
from microdelta_firmware.model.scaling import GAIN_BITS, UNREPRESENTABLE, Floats, Ints, Scaling
from microdelta_firmware.model.stored import Fields, Stored, require

BITS = 32
FULL_BITS = 28
FULL = 1 << FULL_BITS  # inputs, outputs and weights are within +-this; a smooth unit's 1
HALF_BITS = FULL_BITS // 2  # a product is made from halves, so that no part passes 2^30
ACTIVATIONS = ("relu", "linear", *SMOOTH)
MOST_SHIFT = FULL_BITS

COUNT_BITS = 29  # every reading in a column's range, times 2^exponent, is within +-2^this
MOST_LIFT = 24
LEAST_EXPONENT, MOST_EXPONENT = -98, 120  # so that every output is a normal float32

# tanh(net / 2) is a quadratic spline with a knot at every eighth, for a net in Q24 within +-16.
NET_BITS = 24
NET_LIMIT = FULL - 1
KNOT_BITS = NET_BITS - 3
BEND_DROP = 4  # low bits that a segment's second difference loses, to fit its product
_SPACING = 2.0 ** (KNOT_BITS - NET_BITS)
_MIDDLES = np.tanh((np.arange((FULL >> KNOT_BITS) + 2) - 0.5) * _SPACING / 2)
# Each coefficient is f - f'' h^2 / 8 between two knots, Q28. The spline is within 5e-6 of f.
SPLINE = np.round(FULL * _MIDDLES * (1 + (1 - _MIDDLES**2) * _SPACING**2 / 16)).astype(np.int64)


@dataclass(frozen=True, eq=False)
class PreciseScaling(Scaling):
    """A Scaling to +-2^28 whose gains are 2^(16 + lift), so that only the floor rounds."""

    def __post_init__(self) -> None:
        if not (
            self.exponent.ndim == 1
            and self.exponent.shape == self.origin.shape == self.gain.shape
            and (self.low, self.high) == (-FULL, FULL)
            and np.all((self.exponent >= LEAST_EXPONENT) & (self.exponent <= MOST_EXPONENT))
            and np.all(np.isin(self.gain, 1 << (GAIN_BITS + np.arange(MOST_LIFT + 1))))
            and np.all(self.origin >= -1 << COUNT_BITS)
            and np.all(self.origin <= (1 << COUNT_BITS) - self.span)
        ):
            raise MicrodeltaError(UNREPRESENTABLE)

    def stored(self) -> Stored:
        return {"exponent": self.exponent, "origin": self.origin, "lift": self.lift}

    @classmethod
    def read(cls, fields: Fields) -> Self:
        exponent, origin, lift = map(fields.integer_array, ("exponent", "origin", "lift"))
        require(np.all((lift >= 0) & (lift <= MOST_LIFT)))
        return cls(exponent, origin, 1 << (GAIN_BITS + lift), -FULL, FULL)

    @classmethod
    def covering(cls, center: Floats, reach: Floats) -> Self:
        """The finest that saturates no nearer than `reach` to `center`, and under twice as far."""
        center = center.astype(np.float32).astype(np.float64)  # so that 0 is a reading
        reach_bits = np.ceil(np.log2(np.maximum(reach, np.abs(center) * 2.0**-22)))
        reach_bits = np.maximum(reach_bits, FULL_BITS - MOST_EXPONENT).astype(np.int64)
        size_bits = np.frexp(np.abs(center) + np.ldexp(1.0, reach_bits))[1]
        exponent = np.minimum(FULL_BITS - reach_bits, COUNT_BITS - size_bits)
        lift = FULL_BITS - reach_bits - exponent
        origin = np.trunc(np.ldexp(center, exponent)).astype(np.int64) - (FULL >> lift)
        return cls(exponent, origin, 1 << (GAIN_BITS + lift), -FULL, FULL)

    @property
    def lift(self) -> Ints:
        """The low bits of x that are always 0."""
        return np.frexp(self.gain)[1].astype(np.int64) - 1 - GAIN_BITS

    @property
    def center(self) -> Floats:
        """The value that becomes 0."""
        return np.ldexp(self.inverse[1], -self.exponent)

    @property
    def inverse(self) -> tuple[Ints, Ints, Ints]:
        """(slope, offset, exponent), for v = float32((x >> lift) * slope + offset) * 2^exponent."""
        return np.ones_like(self.gain), self.origin + self.span // 2, -self.exponent


@dataclass(frozen=True, eq=False)
class PreciseLayer(Layer):
    """sum = bias + the sum of (weight * x >> 28), and y = activation(sum >> shift).

    `sum >> shift` is y itself for relu and linear, and Q24 for unipolar and bipolar. The weights
    never change: a precise model learns by a correction after its last layer.
    """

    TAG: ClassVar[str] = "precise"

    # (rows, the network's inputs): weights straight from those. No columns for a layer with none.
    direct: Ints = field(kw_only=True)

    @property
    def dropped_bits(self) -> int:
        return 0

    @property
    def direct_inputs(self) -> int:
        return int(self.direct.shape[1])

    @property
    def all_weights(self) -> Ints:
        return np.hstack([self.weights, self.direct])

    def sum_bound(self, low: int, high: int) -> int:
        """No input passes 2^28, so no product passes its weight."""
        return int(np.max(np.abs(self.bias) + np.abs(self.all_weights).sum(axis=1)))

    def takes(self, inputs: int, low: int, high: int) -> bool:
        return bool(
            self.bias.ndim == 1
            and self.weights.shape == (len(self.bias), inputs)
            and self.direct.ndim == 2
            and len(self.direct) == len(self.bias)
            and low >= -FULL
            and high == FULL
            and self.bits == BITS
            and self.activation in ACTIVATIONS
            and abs(self.shift) <= MOST_SHIFT
            and (self.low, self.high) == output_range(self.activation)
            and self.sum_unit > 0 < self.output_unit
            and np.abs(self.all_weights.astype(np.float64)).max() <= FULL
            and np.abs(self.bias.astype(np.float64)).max() <= 2 * FULL
            and not self.learns
        )

    def stored(self) -> Stored:
        return {
            "weights": self.weights,
            "direct": self.direct,
            "bias": self.bias,
            "activation": self.activation,
            "shift": self.shift,
            "sum_unit": self.sum_unit,
            "output_unit": self.output_unit,
        }

    @classmethod
    def read(cls, fields: Fields) -> Self:
        weights, direct, bias = map(fields.integer_array, ("weights", "direct", "bias"))
        activation, shift = fields.text("activation"), fields.integer("shift")
        units = fields.real("sum_unit"), fields.real("output_unit")
        low, high = output_range(activation)
        return cls(weights, bias, BITS, activation, shift, low, high, *units, direct=direct)


def read_scaling(fields: Fields) -> Scaling:
    """Of either format."""
    return (PreciseScaling if fields.has("lift") else Scaling).read(fields)


def output_range(activation: str) -> tuple[int, int]:
    return (-FULL if activation in ("linear", "bipolar") else 0), FULL
