"""The parts of a network that predict, and the proof that their sums cannot overflow."""

from dataclasses import dataclass

from microdelta_firmware.errors import MicrodeltaError
from microdelta_firmware.model.fronts import Front
from microdelta_firmware.model.heads import Head
from microdelta_firmware.model.layer import SUM_LIMIT, WEIGHT_BITS, Layer
from microdelta_firmware.model.limits import check_size
from microdelta_firmware.model.scaling import Scaling
from microdelta_firmware.model.window import Window

MISFIT = "The network's parts do not fit together. Train it again."


@dataclass(frozen=True, eq=False)
class Body:
    """A network without its rule, which is made for it. Making one checks it."""

    front: Front
    layers: tuple[Layer, ...]
    head: Head

    def __post_init__(self) -> None:
        sizes = [len(self.inputs), *(layer.rows for layer in self.layers)]
        check_size(sizes if self.layers or self.head.NEEDS_LAYERS else [*sizes, 1])
        learns = [layer.learns for layer in self.layers]
        if not (
            self.front.fits()
            and self.front.suits(self.head)
            and all(
                layer.takes(sizes[index], *self.input_range(index))
                for index, layer in enumerate(self.layers)
            )
            and self.head.fits(self.layers)
            and not any(layer.direct_inputs for layer in self.layers[:-1])
            and all(
                layer.direct_inputs in (0, sizes[0] * (len(self.layers) > 1))
                for layer in self.layers
            )
            and sizes[-1] >= self.head.outputs
            and learns == sorted(learns)
            and len({layer.bits for layer in self.layers}) <= 1
            and all(layer.activation != "softmax" for layer in self.layers[:-1])
        ):
            raise MicrodeltaError(MISFIT)
        for index in range(len(self.layers)):
            if self.sum_bound(index) >= SUM_LIMIT:
                raise MicrodeltaError(f"Layer {index + 1} could overflow. Train the model again.")

    @property
    def inputs(self) -> Scaling:
        """Of the first layer."""
        return self.front.scaling

    @property
    def window(self) -> Window | None:
        return self.front.window

    @property
    def bits(self) -> int:
        return max((layer.bits for layer in self.layers), default=WEIGHT_BITS)

    @property
    def shape(self) -> tuple[int, ...]:
        """Inputs, hidden units and outputs, without the spare ones."""
        return (len(self.inputs), *(layer.rows for layer in self.layers[:-1]), self.head.outputs)

    @property
    def spare_outputs(self) -> int:
        return self.layers[-1].rows - self.head.outputs if self.layers else 0

    @property
    def learners(self) -> list[int]:
        """The indexes of the layers that learn, which are the last ones."""
        return [index for index, layer in enumerate(self.layers) if layer.learns]

    def input_range(self, index: int) -> tuple[int, int]:
        source = self.layers[index - 1] if index else self.inputs
        return source.low, source.high

    def largest_input(self, index: int) -> int:
        low, high = self.input_range(index)
        return max(high, -low)

    def sum_bound(self, index: int) -> int:
        return self.layers[index].sum_bound(*self.input_range(index))
