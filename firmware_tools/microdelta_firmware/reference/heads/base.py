"""What the reference asks of a head."""

from abc import ABC, abstractmethod
from typing import Any

import numpy as np
from numpy.typing import NDArray

from microdelta_firmware.errors import MicrodeltaError
from microdelta_firmware.model.layer import Layer
from microdelta_firmware.model.scaling import Ints
from microdelta_firmware.reference.memory import Memory

Wanted = int | Ints  # a class's number, or a row of scaled quantities


class HeadReference(ABC):
    """x is the first layer's input: a row, or a batch of them."""

    def __init__(self, memory: Memory) -> None:
        self.memory = memory
        self.carried = 0  # from one prediction of a stream to the next; it is no part of the state

    @property
    def last(self) -> Layer:
        return self.memory.network.layers[-1]

    @property
    def outputs(self) -> int:
        """The last layer's rows in use."""
        return self.memory.network.head.outputs

    def scores(self, x: Ints) -> Ints:
        """Their sums."""
        return self.memory.forward(x, self.outputs)[1]

    @abstractmethod
    def predict(self, x: Ints) -> Ints: ...

    def strangeness(self, x: Ints) -> Ints:
        """Q14, with 1 at the limit of what the model knows."""
        return np.zeros(x.shape[:-1], np.int64)

    def unusual(self, x: Ints) -> Ints:
        raise MicrodeltaError("Only an anomaly model can say which input is most unusual.")

    def real(self, predicted: Ints) -> NDArray[Any]:
        """Predictions as a kernel hands them over."""
        return predicted

    def scaled(self, lessons: NDArray[Any]) -> Ints:
        """Lessons for the rule, from those that a kernel is handed."""
        return lessons

    def accept(self, wanted: Wanted) -> Wanted:
        """Check a lesson, and make room for it."""
        return wanted

    @abstractmethod
    def aims(self, wanted: Wanted, off: int, on: int) -> Ints:
        """What each output should be. `off` and `on` are a wrong class's and the right one's."""
