"""The head that answers with the class whose sum is largest; the first of equals."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import ClassVar, Self

from microdelta_firmware.model.heads.base import Head
from microdelta_firmware.model.layer import WEIGHT_BITS, Layer
from microdelta_firmware.model.state_field import StateField, counter
from microdelta_firmware.model.stored import Fields, Stored


@dataclass(frozen=True, eq=False)
class Classes(Head):
    TAG: ClassVar[str] = "classes"

    trained: int  # a class that is taught later takes one of the spare outputs

    @property
    def outputs(self) -> int:
        return self.trained

    def fits(self, layers: Sequence[Layer]) -> bool:
        return 0 < self.trained <= layers[-1].rows and layers[-1].bits <= WEIGHT_BITS

    def state(self, layers: Sequence[Layer]) -> list[StateField]:
        """The count of outputs in use."""
        return [counter("classes", layers[-1].rows, low=self.trained, start=self.trained)]

    def stored(self) -> Stored:
        return {"trained": self.trained}

    @classmethod
    def read(cls, fields: Fields) -> Self:
        return cls(fields.integer("trained"))
