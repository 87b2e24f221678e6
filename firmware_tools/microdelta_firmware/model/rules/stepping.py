"""The default rule for quantities whose layers learn: the correction, then backpropagation.

The network slowly takes over what the correction has been right about. One that was never trained
starts with full steps, and they shrink as it learns.
"""

from dataclasses import dataclass
from typing import ClassVar, Self

from microdelta_firmware.model.body import Body
from microdelta_firmware.model.fronts import Lagged
from microdelta_firmware.model.rules.correcting import FULL_GAIN, WHOLE, Correcting, Correction
from microdelta_firmware.model.rules.gradient import Gradient, GradientRule
from microdelta_firmware.model.scaling import MAX_WIDTH
from microdelta_firmware.model.state_field import StateField, counter
from microdelta_firmware.model.stored import Fields, Stored

TRUSTED = FULL_GAIN // 2  # from this trust in an output's line on, the network learns it
TRUSTED_PACE = WHOLE // 32
# Each lesson adds its stride times the pace to `credit`, which a step spends once it is this much.
LEAST_CREDIT = WHOLE // 16
YOUTH_BITS = 9  # `youth` is a pace with this many more bits, and loses 1 for each credit spent
FULL_YOUTH = WHOLE << YOUTH_BITS


@dataclass(frozen=True, eq=False)
class Stepping(GradientRule, Correcting):
    TAG: ClassVar[str] = "stepping"

    youth: int  # at the start; 0 for a trained network
    sliding: bool  # not for a model with lags, whose inputs share their scalings

    @property
    def slides(self) -> bool:
        return self.sliding

    def fits(self, body: Body) -> bool:
        return (
            super().fits(body)
            and self.correction.fits(body)
            and 0 <= self.youth <= FULL_YOUTH
            and not (self.sliding and isinstance(body.front, Lagged))
        )

    def state(self, body: Body) -> list[StateField]:
        return [
            *super().state(body),
            counter("credit", LEAST_CREDIT - 1),
            counter("youth", FULL_YOUTH, start=self.youth),
            counter("answer", MAX_WIDTH, low=-MAX_WIDTH),  # the last lesson's first target
            *self.correction.state(body),
        ]

    def stored(self) -> Stored:
        return {
            **super().stored(),
            "gradient": self.gradient.stored(),
            "youth": self.youth,
            "sliding": int(self.sliding),
        }

    @classmethod
    def read(cls, fields: Fields) -> Self:
        return cls(
            correction=fields.part("correction", Correction.read),
            gradient=fields.part("gradient", Gradient.read),
            sliding=bool(fields.integer("sliding")),
            youth=fields.integer("youth"),
        )
