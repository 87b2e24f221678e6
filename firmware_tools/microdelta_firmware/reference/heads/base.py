"""What the reference asks of a head."""

from abc import ABC, abstractmethod
from typing import Any

from numpy.typing import NDArray

from microdelta_firmware.model.scaling import Ints
from microdelta_firmware.reference.memory import Memory

Wanted = int | Ints  # a class's number, or a row of scaled quantities


class HeadReference(ABC):
    """x is the first layer's input: a row, or a batch of them."""

    def __init__(self, memory: Memory) -> None:
        self.memory, self.last = memory, memory.network.layers[-1]

    @property
    def outputs(self) -> int:
        """The last layer's rows in use."""
        return self.memory.network.head.outputs

    def scores(self, x: Ints) -> Ints:
        """Their sums."""
        return self.memory.forward(x, self.outputs)[1]

    @abstractmethod
    def predict(self, x: Ints) -> Ints: ...

    def real(self, predicted: Ints) -> NDArray[Any]:
        """Predictions as a kernel hands them over."""
        return predicted

    def accept(self, wanted: Wanted) -> Wanted:
        """Check a lesson, and make room for it."""
        return wanted

    @abstractmethod
    def aims(self, wanted: Wanted, off: int, on: int) -> Ints:
        """What each output should be. `off` and `on` are a wrong class's and the right one's."""
