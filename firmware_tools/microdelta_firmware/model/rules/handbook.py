"""The handbook's plain rules, with the user's own constant c.

    d = error * c * gain;  change = (d * x) >> shift

A change keeps fraction bits until it is applied: at once, or after many have been gathered.
"""

from dataclasses import dataclass
from typing import Self

from microdelta_firmware.model.body import Body
from microdelta_firmware.model.rules.backprop import ERROR_LIMIT, GAIN_BITS, RANDOM_BITS
from microdelta_firmware.model.rules.losses import LOSSES, Loss
from microdelta_firmware.model.stored import Fields, Stored, one_of, tagged

RATE_BITS = 22  # c is Q22
RATE_WIDTH = 26
CHANGE_BITS = 28
CHANGE_LIMIT = 1 << CHANGE_BITS  # of all that is gathered for one weight
PRODUCT_BITS = 29  # of one sample's change
_SHIFT_LIMIT = 1 << 10  # a kernel saturates what it shifts by, so this only keeps the sum small


@dataclass(frozen=True, kw_only=True)
class LayerChange:
    """One layer's constants. Its errors have a unit of their own, which is folded into these."""

    gain: int
    shift: int
    bias_input: int  # stands for x in a bias's change
    bias_shift: int

    def fits(self) -> bool:
        return (
            0 <= self.gain < 1 << GAIN_BITS
            and 0 <= self.bias_input < ERROR_LIMIT
            and max(abs(self.shift), abs(self.bias_shift)) < _SHIFT_LIMIT
        )

    def stored(self) -> Stored:
        return {
            "gain": self.gain,
            "shift": self.shift,
            "bias_input": self.bias_input,
            "bias_shift": self.bias_shift,
        }

    @classmethod
    def read(cls, fields: Fields) -> Self:
        return cls(
            gain=fields.integer("gain"),
            shift=fields.integer("shift"),
            bias_input=fields.integer("bias_input"),
            bias_shift=fields.integer("bias_shift"),
        )


@dataclass(frozen=True)
class Handbook:
    loss: Loss
    rate: int  # c until a program sets another
    layers: tuple[LayerChange, ...]  # one for each that learns

    def fits(self, body: Body) -> bool:
        return (
            self.loss.fits(body.layers[-1])
            and 0 < self.rate < 1 << RATE_WIDTH
            and len(self.layers) == len(body.learners)
            and all(change.fits() for change in self.layers)
        )

    def stored(self) -> Stored:
        layers = [change.stored() for change in self.layers]
        return {"loss": tagged(self.loss), "rate": self.rate, "layers": layers}

    @classmethod
    def read(cls, fields: Fields) -> Self:
        loss, rate = fields.part("loss", one_of(LOSSES)), fields.integer("rate")
        return cls(loss, rate, fields.parts("layers", LayerChange.read))


def fraction_bits(limit: int) -> int:
    """The bits below one count that a change has, for values within +-limit."""
    return min(max(CHANGE_BITS - limit.bit_length(), 0), RANDOM_BITS)
