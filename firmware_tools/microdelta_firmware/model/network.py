"""The integer network, and the proof that its sums cannot overflow."""

from dataclasses import dataclass

import numpy as np

from microdelta_firmware.errors import MicrodeltaError
from microdelta_firmware.model.learning import Learning
from microdelta_firmware.model.scaling import MAX_WIDTH, Ints, Scaling
from microdelta_firmware.model.window import Window

SMOOTH = ("unipolar", "bipolar")
HARD = ("hard_unipolar", "hard_bipolar")
ACTIVATIONS = ("relu", "linear", *SMOOTH, *HARD, "softmax")

WEIGHT_LIMIT = 32767
NARROW_WIDTH = 127  # of high - low, for the inputs of an 8-bit layer
# The difference of two sums then fits MicroPython's small integers, which end at 2^30.
SUM_LIMIT = 1 << 29

MAX_LAYERS = 8
MAX_UNITS = 1024  # rows of a layer
MAX_INPUTS = 4096
MAX_WEIGHTS = 1 << 20


@dataclass(frozen=True, eq=False)
class Layer:
    """sum = bias + (weights >> dropped bits) @ x, and y = activation(sum >> shift).

    `sum >> shift` is y itself for relu and linear, Q9 for unipolar and bipolar, and 32nds of an
    octave for softmax. The shift floors, so half a step belongs in the bias.
    """

    weights: Ints  # (rows, inputs), within +-32767
    bias: Ints  # (rows,), in counts of the sum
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
    def off_on(self) -> tuple[int, int]:
        """The y that a class's output should have when it is wrong, and when it is right."""
        on = min(max(round(1 / self.output_unit), 1), self.high)
        return (-on if self.activation.endswith("bipolar") else 0), on


@dataclass(frozen=True, eq=False)
class Network:
    """All that a board needs to predict and learn, but for names. Making one checks it."""

    inputs: Scaling
    input_unit: float  # the real value, as the trainer saw it, of one count of an input
    layers: tuple[Layer, ...]
    bits: int  # 8: a sum uses the top byte of each weight. 16: the whole weight
    classes: int = 0  # trained ones; the last layer's further rows are spare. 0 for regression
    targets: Scaling | None = None  # regression: between the last layer's y and the user's units
    learning: Learning | None = None
    window: Window | None = None

    def __post_init__(self) -> None:
        check_size([len(self.inputs), *(layer.rows for layer in self.layers)])
        if not (
            self._fits_together()
            and all(map(self._layer_is_sound, range(len(self.layers))))
            and (self.learning is None or self.learning.fits(self))
            and (self.window is None or self.window.features == len(self.inputs))
        ):
            raise MicrodeltaError("The network's parts do not fit together. Train it again.")
        for index in range(len(self.layers)):
            if self.sum_bound(index) >= SUM_LIMIT:
                raise MicrodeltaError(f"Layer {index + 1} could overflow. Train the model again.")

    @property
    def dropped_bits(self) -> int:
        """The low bits of a weight, which gather small updates but take no part in a sum."""
        return 16 - self.bits

    @property
    def shape(self) -> tuple[int, ...]:
        """Inputs, hidden units and outputs, without the spare ones."""
        *hidden, last = (layer.rows for layer in self.layers)
        return (len(self.inputs), *hidden, self.classes or last)

    def input_range(self, index: int) -> tuple[int, int]:
        source = self.layers[index - 1] if index else self.inputs
        return source.low, source.high

    def sum_bound(self, index: int) -> int:
        """The most that a partial sum can be, over all inputs and all weights within reach."""
        layer = self.layers[index]
        low, high = self.input_range(index)
        largest = max(high, -low)
        if layer.learns:
            weight = -(-layer.weight_limit >> self.dropped_bits)
            return layer.bias_limit + layer.inputs * weight * largest
        weights = np.abs(layer.weights >> self.dropped_bits).sum(axis=1)
        return int(np.max(np.abs(layer.bias) + weights * largest))

    def _fits_together(self) -> bool:
        last = self.layers[-1]
        if self.targets is None:
            outputs_fit = 0 < self.classes <= last.rows
        else:
            outputs_fit = (
                self.classes == 0
                and last.activation != "softmax"
                and len(self.targets) == last.rows
                and self.targets.low <= last.low <= last.high <= self.targets.high
            )
        learns = [layer.learns for layer in self.layers]
        return (
            outputs_fit
            and self.bits in (8, 16)
            and learns == sorted(learns)
            and any(learns) == (self.learning is not None)
            and all(layer.activation != "softmax" for layer in self.layers[:-1])
        )

    def _layer_is_sound(self, index: int) -> bool:
        layer = self.layers[index]
        low, high = self.input_range(index)
        return bool(
            layer.inputs == (self.layers[index - 1].rows if index else len(self.inputs))
            and layer.bias.shape == (layer.rows,)
            and layer.activation in ACTIVATIONS
            and -14 <= layer.shift <= 29
            and -MAX_WIDTH <= layer.low <= 0 < layer.high <= layer.low + MAX_WIDTH
            and (self.bits == 16 or high - low <= NARROW_WIDTH)
            and layer.sum_unit > 0 < layer.output_unit
            and np.abs(layer.weights).max() <= (layer.weight_limit or WEIGHT_LIMIT) <= WEIGHT_LIMIT
            and (not layer.learns or np.abs(layer.bias).max() <= layer.bias_limit)
        )


def check_size(shape: list[int]) -> None:
    """Refuse a shape (inputs, then each layer's units) that is past the stated limits."""
    inputs, *units = shape
    weights = sum(a * b for a, b in zip(shape, units, strict=False))
    for what, count, limit in (
        ("layers", len(units), MAX_LAYERS),
        ("inputs", inputs, MAX_INPUTS),
        ("units in a layer", min(units, default=0), MAX_UNITS),
        ("units in a layer", max(units, default=0), MAX_UNITS),
        ("weights", weights, MAX_WEIGHTS),
    ):
        if not 1 <= count <= limit:
            raise MicrodeltaError(
                f"This network would have {count:,} {what}, and the range is 1 to {limit:,}. "
                "Change --hidden or --inputs."
            )
