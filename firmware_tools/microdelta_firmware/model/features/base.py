"""What every kind of features is: a way from a recording to some integers within +-2^14."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from typing import ClassVar, Self

from microdelta_firmware.model.stored import Fields, Stored

LOG_BITS = 8  # a logarithm counts in 256ths of an octave
RATIO_BITS = 8


class Features(ABC):
    TAG: ClassVar[str]

    @abstractmethod
    def count(self, channels: int) -> int: ...

    @abstractmethod
    def names(self, channels: Sequence[str]) -> list[str]:
        """Each feature in words, for channels of these names."""

    @abstractmethod
    def fits(self, channels: int) -> bool:
        """Whether the constants are within the ranges that the arithmetic is safe for."""

    @abstractmethod
    def stored(self) -> Stored: ...

    @classmethod
    @abstractmethod
    def read(cls, fields: Fields) -> Self: ...
