"""The default rule for quantities: one full normalised step on each lesson."""

from dataclasses import dataclass
from typing import ClassVar, Self

from microdelta_firmware.model.rules.gradient import Gradient, GradientRule
from microdelta_firmware.model.stored import Fields, Stored


@dataclass(frozen=True, eq=False)
class Stepping(GradientRule):
    TAG: ClassVar[str] = "stepping"

    def stored(self) -> Stored:
        return {"gradient": self.gradient.stored()}

    @classmethod
    def read(cls, fields: Fields) -> Self:
        return cls(fields.part("gradient", Gradient.read))
