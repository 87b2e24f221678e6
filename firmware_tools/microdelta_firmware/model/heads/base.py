"""What every head is: the way from the last layer's sums to an answer."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from typing import ClassVar, Self

from microdelta_firmware.model.layer import Layer
from microdelta_firmware.model.state_field import StateField, counter
from microdelta_firmware.model.stored import Fields, Stored


class Head(ABC):
    TAG: ClassVar[str]
    NAMES_INPUTS: ClassVar[bool] = False  # whether a board needs their names
    NEEDS_LAYERS: ClassVar[bool] = True  # else it can take the front end's values as they are

    @property
    @abstractmethod
    def outputs(self) -> int:
        """The last layer's trained rows. Any further ones are spare."""

    @property
    def values(self) -> int:
        """The real numbers in an answer, and so in a lesson."""
        return 0

    @abstractmethod
    def fits(self, layers: Sequence[Layer]) -> bool: ...

    def state(self, layers: Sequence[Layer]) -> list[StateField]:
        """Its part of a learning model's state. A board reads `classes`, which comes first."""
        return [counter("classes", 0)]

    @abstractmethod
    def stored(self) -> Stored: ...

    @classmethod
    @abstractmethod
    def read(cls, fields: Fields) -> Self: ...
