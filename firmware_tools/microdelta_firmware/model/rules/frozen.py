"""The rule of a network that does not learn."""

from dataclasses import dataclass
from typing import ClassVar, Self

from microdelta_firmware.model.body import Body
from microdelta_firmware.model.rules.base import Rule
from microdelta_firmware.model.stored import Fields, Stored


@dataclass(frozen=True)
class Frozen(Rule):
    TAG: ClassVar[str] = "frozen"
    LEARNS: ClassVar[bool] = False

    def fits(self, body: Body) -> bool:
        return not body.learners

    def stored(self) -> Stored:
        return {}

    @classmethod
    def read(cls, fields: Fields) -> Self:
        return cls()
