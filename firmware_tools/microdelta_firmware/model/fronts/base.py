"""What every front end is: the way from a sensor's readings to the first layer's inputs."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass
from typing import ClassVar, Self

from microdelta_firmware.model.heads import Head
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

    @property
    def longest_row(self) -> int:
        """The most numbers that a kernel takes as a list."""
        return len(self.reading)

    @property
    def is_unbroken(self) -> bool:
        """Whether a sample is made of rows that follow each other with no gap."""
        return self.window is not None and not self.window.whole

    def input_names(self, channels: Sequence[str]) -> tuple[str, ...]:
        """The first layer's, from those of a reading's values and then of the targets."""
        names = tuple(channels[: len(self.reading)])
        return names if self.window is None else self.window.feature_names(names)

    def suits(self, head: Head) -> bool:
        return True

    def fits(self) -> bool:
        return self.unit > 0

    @abstractmethod
    def stored(self) -> Stored: ...

    @classmethod
    @abstractmethod
    def read(cls, fields: Fields) -> Self: ...
