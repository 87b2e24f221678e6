"""The front end that scales the features of a window of readings."""

from dataclasses import dataclass
from typing import ClassVar, Self

from microdelta_firmware.model.fronts.base import Front
from microdelta_firmware.model.precise import read_scaling
from microdelta_firmware.model.scaling import Scaling
from microdelta_firmware.model.stored import Fields, Stored
from microdelta_firmware.model.window import Window


@dataclass(frozen=True, eq=False)
class Windowed(Front):
    TAG: ClassVar[str] = "window"

    source: Window  # of the features

    @property
    def reading(self) -> Scaling:
        return self.source.scaling

    @property
    def window(self) -> Window:
        return self.source

    def fits(self) -> bool:
        return super().fits() and self.window.features == len(self.scaling)

    def stored(self) -> Stored:
        return {"scaling": self.scaling.stored(), "unit": self.unit, "window": self.window.stored()}

    @classmethod
    def read(cls, fields: Fields) -> Self:
        scaling, unit = fields.part("scaling", read_scaling), fields.real("unit")
        return cls(scaling, unit, fields.part("window", Window.read))
