"""What every front end is: the way from a sensor's readings to the first layer's inputs."""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from typing import ClassVar, Self

from microdelta_firmware.model.scaling import Scaling
from microdelta_firmware.model.stored import Fields, Stored
from microdelta_firmware.model.window import Window


@dataclass(frozen=True, eq=False)
class Front(ABC):
    TAG: ClassVar[str]

    scaling: Scaling  # the last stage, which gives the first layer's inputs
    unit: float  # the real value, as the trainer saw it, of one count of those

    @property
    @abstractmethod
    def reading(self) -> Scaling:
        """The scaling that meets the user's numbers: a column for each value of a reading."""

    @property
    def window(self) -> Window | None:
        """How a stream is cut, for a front end that takes recordings and not rows."""
        return None

    def fits(self) -> bool:
        return self.unit > 0

    @abstractmethod
    def stored(self) -> Stored: ...

    @classmethod
    @abstractmethod
    def read(cls, fields: Fields) -> Self: ...
