"""A dense layer of integers."""

import functools
from dataclasses import dataclass
from typing import ClassVar, Self

import numpy as np

from microdelta_firmware.model.scaling import MAX_WIDTH, Ints
from microdelta_firmware.model.state_field import StateField
from microdelta_firmware.model.stored import Fields, Stored

SMOOTH = ("unipolar", "bipolar")
HARD = ("hard_unipolar", "hard_bipolar")
ACTIVATIONS = ("relu", "linear", *SMOOTH, *HARD, "softmax")

WEIGHT_BITS = 16
WEIGHT_LIMIT = 32767
# A weight is stored plus an offset, so that one 32-bit addition can move two of them. With the
# smaller one it is also a valid signed half, which a DSP instruction can multiply as it lies.
WEIGHT_OFFSET, SIGNED_OFFSET = 32768, 16384
NARROW_WIDTH = 127  # of high - low, for the inputs of an 8-bit layer
# The difference of two sums then fits MicroPython's small integers, which end at 2^30.
SUM_LIMIT = 1 << 29
LEAST_SHIFT, MOST_SHIFT = -14, 29


@dataclass(frozen=True, eq=False)
class Layer:
    """sum = bias + (weights >> dropped_bits) @ x, and y = activation(sum >> shift).

    `sum >> shift` is y itself for relu and linear, Q9 for unipolar and bipolar, and 32nds of an
    octave for softmax. The shift floors, so half a step belongs in the bias.
    """

    TAG: ClassVar[str] = "dense"

    weights: Ints  # (rows, inputs), within +-32767
    bias: Ints  # (rows,), in counts of the sum
    bits: int  # 8: a sum uses the top byte of each weight. 16: the whole weight
    activation: str
    shift: int  # -14..29; a negative one shifts left
    low: int  # y is in low..high, which holds 0
    high: int
    sum_unit: float  # the real value of one count of the sum
    output_unit: float  # and of one count of y
    weight_limit: int = 0  # learning keeps weights within +-this; 0 for a frozen layer
    bias_limit: int = 0

    @property
    def rows(self) -> int:
        return int(self.weights.shape[0])

    @property
    def inputs(self) -> int:
        return int(self.weights.shape[1])

    @property
    def learns(self) -> bool:
        return self.weight_limit > 0

    @property
    def dropped_bits(self) -> int:
        """The low bits of a weight, which gather small updates but take no part in a sum."""
        return WEIGHT_BITS - self.bits

    @property
    def direct_inputs(self) -> int:
        """How many of the network's own inputs it also takes."""
        return 0

    @functools.cached_property
    def weight_offset(self) -> int:
        largest = self.weight_limit or np.abs(self.weights).max()
        return SIGNED_OFFSET if self.bits == 16 and largest < SIGNED_OFFSET else WEIGHT_OFFSET

    @property
    def off_on(self) -> tuple[int, int]:
        """The y that a class's output should have when it is wrong, and when it is right."""
        on = min(max(round(1 / self.output_unit), 1), self.high)
        return (-on if self.activation.endswith("bipolar") else 0), on

    def sum_bound(self, low: int, high: int) -> int:
        """The most that a partial sum can be, for inputs in low..high and weights within reach."""
        largest = max(high, -low)
        if self.learns:
            weight = -(-self.weight_limit >> self.dropped_bits)
            return self.bias_limit + self.inputs * weight * largest
        weights = np.abs(self.weights >> self.dropped_bits).sum(axis=1)
        return int(np.max(np.abs(self.bias) + weights * largest))

    def takes(self, inputs: int, low: int, high: int) -> bool:
        """Whether the layer is sound, for that many inputs in low..high."""
        return bool(
            self.weights.shape == (len(self.bias), inputs)
            and self.bias.ndim == 1
            and self.activation in ACTIVATIONS
            and LEAST_SHIFT <= self.shift <= MOST_SHIFT
            and -MAX_WIDTH <= self.low <= 0 < self.high <= self.low + MAX_WIDTH
            and high - low <= {8: NARROW_WIDTH, 16: MAX_WIDTH}.get(self.bits, -1)
            and self.sum_unit > 0 < self.output_unit
            and np.abs(self.weights).max() <= (self.weight_limit or WEIGHT_LIMIT) <= WEIGHT_LIMIT
            and (not self.learns or np.abs(self.bias).max() <= self.bias_limit)
        )

    def state(self, index: int) -> list[StateField]:
        """The weights, each row padded to an even length with a weight of 0, and then the bias."""
        if not self.learns:
            return []
        offset = self.weight_offset
        stored = np.pad(self.weights, ((0, 0), (0, self.inputs % 2))) + offset
        lightest, heaviest = offset - self.weight_limit, offset + self.weight_limit
        most = self.bias_limit
        return [
            StateField(f"weights{index}", "<u2", stored.shape, lightest, heaviest, stored),
            StateField(f"bias{index}", "<i4", self.bias.shape, -most, most, self.bias),
        ]

    def stored(self) -> Stored:
        return {
            "weights": self.weights,
            "bias": self.bias,
            "bits": self.bits,
            "activation": self.activation,
            "shift": self.shift,
            "low": self.low,
            "high": self.high,
            "sum_unit": self.sum_unit,
            "output_unit": self.output_unit,
            "weight_limit": self.weight_limit,
            "bias_limit": self.bias_limit,
        }

    @classmethod
    def read(cls, fields: Fields) -> Self:
        return cls(
            weights=fields.integer_array("weights"),
            bias=fields.integer_array("bias"),
            bits=fields.integer("bits"),
            activation=fields.text("activation"),
            shift=fields.integer("shift"),
            low=fields.integer("low"),
            high=fields.integer("high"),
            sum_unit=fields.real("sum_unit"),
            output_unit=fields.real("output_unit"),
            weight_limit=fields.integer("weight_limit"),
            bias_limit=fields.integer("bias_limit"),
        )
