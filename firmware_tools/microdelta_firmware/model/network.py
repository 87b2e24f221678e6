"""The integer network: a front end, layers, a head and a rule."""

from dataclasses import dataclass, field
from typing import Self

from microdelta_firmware.errors import MicrodeltaError
from microdelta_firmware.model.body import MISFIT, Body
from microdelta_firmware.model.familiarity import Familiarity
from microdelta_firmware.model.fronts import FRONTS
from microdelta_firmware.model.heads import HEADS
from microdelta_firmware.model.layer import Layer
from microdelta_firmware.model.precise import PreciseLayer
from microdelta_firmware.model.rules import RULES, Frozen, Rule
from microdelta_firmware.model.stored import Fields, Stored, one_of, tagged


@dataclass(frozen=True, eq=False)
class Network(Body):
    """All that a board needs to predict and learn, but for names. Making one checks it."""

    rule: Rule = field(default_factory=Frozen)
    familiarity: Familiarity | None = None  # without it, every reading is familiar

    def __post_init__(self) -> None:
        super().__post_init__()
        if not self.rule.fits(self) or not (
            self.familiarity is None or self.familiarity.fits(self)
        ):
            raise MicrodeltaError(MISFIT)

    @property
    def learns(self) -> bool:
        return self.rule.LEARNS

    @property
    def slides(self) -> bool:
        """Whether learning can move the inputs' origins; see sliding.py."""
        return self.rule.slides

    def stored(self) -> Stored:
        return {
            "front": tagged(self.front),
            "layers": [tagged(layer) for layer in self.layers],
            "head": tagged(self.head),
            "rule": tagged(self.rule),
            "familiarity": self.familiarity and self.familiarity.stored(),
        }

    @classmethod
    def read(cls, fields: Fields) -> Self:
        return cls(
            fields.part("front", one_of(FRONTS)),
            fields.parts("layers", one_of([Layer, PreciseLayer])),
            fields.part("head", one_of(HEADS)),
            fields.part("rule", one_of(RULES)),
            fields.part("familiarity", Familiarity.read) if fields.has("familiarity") else None,
        )
