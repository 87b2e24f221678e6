"""What the rules that follow a network's gradient are built from."""

from dataclasses import dataclass
from typing import Self

from microdelta_firmware.model.body import Body
from microdelta_firmware.model.rules.backprop import MOST_SHIFT, RANDOM_MASK
from microdelta_firmware.model.rules.base import Rule
from microdelta_firmware.model.rules.handbook import Handbook
from microdelta_firmware.model.rules.normalised import Normalised
from microdelta_firmware.model.state_field import StateField, counter
from microdelta_firmware.model.stored import Fields, Stored

_GATHERED_BYTES = 4  # for each weight of a row and then its bias, row after row


@dataclass(frozen=True)
class Gradient:
    """Backpropagation, and two ways to move by it: the normalised step, and the handbook's."""

    error_shifts: tuple[int, ...]  # for each hidden layer that learns: to its errors' own unit
    normalised: Normalised
    handbook: Handbook

    def fits(self, body: Body) -> bool:
        return (
            len(self.error_shifts) == len(body.learners) - 1
            and all(0 <= shift <= MOST_SHIFT for shift in self.error_shifts)
            and self.normalised.fits(body)
            and self.handbook.fits(body)
        )

    def stored(self) -> Stored:
        return {
            "error_shifts": list(self.error_shifts),
            "normalised": self.normalised.stored(),
            "handbook": self.handbook.stored(),
        }

    @classmethod
    def read(cls, fields: Fields) -> Self:
        return cls(
            fields.integers("error_shifts"),
            fields.part("normalised", Normalised.read),
            fields.part("handbook", Handbook.read),
        )


@dataclass(frozen=True, eq=False)
class GradientRule(Rule):
    """Its kinds differ in the normalised steps that they take for a lesson."""

    gradient: Gradient

    def fits(self, body: Body) -> bool:
        return self.gradient.fits(body)

    def state(self, body: Body) -> list[StateField]:
        return [counter("random", RANDOM_MASK)]

    def gather_bytes(self, body: Body) -> int:
        layers = [body.layers[index] for index in body.learners]
        return sum(_GATHERED_BYTES * layer.rows * (layer.inputs + 1) for layer in layers)
