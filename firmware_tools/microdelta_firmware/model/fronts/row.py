"""The front end that scales one reading."""

from dataclasses import dataclass
from typing import ClassVar, Self

from microdelta_firmware.model.fronts.base import Front
from microdelta_firmware.model.precise import read_scaling
from microdelta_firmware.model.scaling import Scaling
from microdelta_firmware.model.stored import Fields, Stored


@dataclass(frozen=True, eq=False)
class Row(Front):
    TAG: ClassVar[str] = "row"

    @property
    def reading(self) -> Scaling:
        return self.scaling

    def stored(self) -> Stored:
        return {"scaling": self.scaling.stored(), "unit": self.unit}

    @classmethod
    def read(cls, fields: Fields) -> Self:
        return cls(fields.part("scaling", read_scaling), fields.real("unit"))
