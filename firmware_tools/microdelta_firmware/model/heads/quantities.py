"""The head that answers with a real number for each output."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import ClassVar, Self

from microdelta_firmware.model.heads.base import Head
from microdelta_firmware.model.layer import Layer
from microdelta_firmware.model.precise import PreciseLayer, PreciseScaling, read_scaling
from microdelta_firmware.model.scaling import Scaling
from microdelta_firmware.model.stored import Fields, Stored


@dataclass(frozen=True, eq=False)
class Quantities(Head):
    TAG: ClassVar[str] = "quantities"

    scaling: Scaling  # between the last layer's y and the user's units

    @property
    def outputs(self) -> int:
        return len(self.scaling)

    @property
    def values(self) -> int:
        return len(self.scaling)

    def fits(self, layers: Sequence[Layer]) -> bool:
        last = layers[-1]
        return (
            last.activation != "softmax"
            and isinstance(self.scaling, PreciseScaling) == isinstance(last, PreciseLayer)
            and len(self.scaling) == last.rows
            and self.scaling.low <= last.low <= last.high <= self.scaling.high
        )

    def stored(self) -> Stored:
        return {"scaling": self.scaling.stored()}

    @classmethod
    def read(cls, fields: Fields) -> Self:
        return cls(fields.part("scaling", read_scaling))
