"""The normalised step, which the default rules are made of.

Dividing by the energy of a layer's input moves each sum by a fixed share of its error:

    u = (x + half) >> coarse;  d = (error * gain / energy) >> shift;  weights += outer(d, u)
"""

from dataclasses import dataclass
from typing import Self

from microdelta_firmware.model.body import Body
from microdelta_firmware.model.layer import Layer
from microdelta_firmware.model.rules.backprop import ERROR_BITS, GAIN_BITS, MOST_SHIFT
from microdelta_firmware.model.rules.losses import LOSSES, Loss
from microdelta_firmware.model.stored import Fields, Stored, one_of, tagged

COARSE_BITS = 7  # u is within +-2^this
ENERGY_BITS = 5  # an energy is brought to 16..31 before its reciprocal is taken
LEAST_ENERGY, ENERGY_LIMIT = 1 << (ENERGY_BITS - 1), 1 << 19  # of a bias's part of it
RECIPROCAL_LINE = 48  # for m in 16..31, 48 - m is 544 / m to within 6%
SLIGHT_BITS = 3  # a hidden unit is passed over if its error is about 1/8 of the largest or less
SLIGHT_INPUTS = 8  # in a layer with fewer, that would save less than it costs
USUAL_ERROR_BITS = 12  # of a hidden unit after a mistake
BIAS_GAIN_LIMIT = 1 << 20
PACE_BITS = 8  # a step's pace is its size, in 256ths of a full one
FULL_PACE = 1 << PACE_BITS


@dataclass(frozen=True, kw_only=True)
class LayerStep:
    """One layer's constants. Its errors have a unit of their own, which is folded into these."""

    coarse: int
    gain: int
    shift: int
    bias_gain: int  # a bias moves by d times this, less its `bias_fraction` bits
    least_energy: int  # the bias's part of the energy

    @property
    def known_octaves(self) -> int:
        """Every energy is shifted right at least this far."""
        return self.least_energy.bit_length() - ENERGY_BITS

    def fits(self, largest_input: int) -> bool:
        """Whether a step's products all stay within 2^30."""
        return (
            0 <= self.coarse <= ERROR_BITS
            and largest_input >> self.coarse < 1 << COARSE_BITS
            and LEAST_ENERGY <= self.least_energy < ENERGY_LIMIT
            and 0 <= self.gain >> self.known_octaves < 1 << GAIN_BITS
            and 0 <= self.shift <= MOST_SHIFT
            and 0 <= self.bias_gain <= BIAS_GAIN_LIMIT
        )

    def stored(self) -> Stored:
        return {
            "coarse": self.coarse,
            "gain": self.gain,
            "shift": self.shift,
            "bias_gain": self.bias_gain,
            "least_energy": self.least_energy,
        }

    @classmethod
    def read(cls, fields: Fields) -> Self:
        return cls(
            coarse=fields.integer("coarse"),
            gain=fields.integer("gain"),
            shift=fields.integer("shift"),
            bias_gain=fields.integer("bias_gain"),
            least_energy=fields.integer("least_energy"),
        )


@dataclass(frozen=True)
class Normalised:
    loss: Loss
    layers: tuple[LayerStep, ...]  # one for each that learns

    def fits(self, body: Body) -> bool:
        return (
            self.loss.fits(body.layers[-1])
            and len(self.layers) == len(body.learners)
            and all(
                step.fits(body.largest_input(index))
                for step, index in zip(self.layers, body.learners, strict=True)
            )
        )

    def stored(self) -> Stored:
        return {"loss": tagged(self.loss), "layers": [step.stored() for step in self.layers]}

    @classmethod
    def read(cls, fields: Fields) -> Self:
        return cls(fields.part("loss", one_of(LOSSES)), fields.parts("layers", LayerStep.read))


def bias_fraction(layer: Layer) -> int:
    """The fraction bits of a `bias_gain`: an 8-bit layer's would be about 1 without them."""
    return layer.dropped_bits // 2


def factor_range(weight_limit: int) -> tuple[int, int]:
    """Of d. Larger steps would throw small weights about, and kill units."""
    most = weight_limit >> COARSE_BITS
    return -most - 1, max(most, 1)


def most_gain(body: Body, layer: Layer, step: LayerStep) -> int:
    """A classifier's gain at full pace is no more than this; 0 for no limit.

    Were d nearly always clipped, a lower pace would not shrink it. And a softmax layer's d must
    never be: they add up to 0, or in time all its rows would drift to a limit.
    """
    if body.head.values:
        return 0
    bits = ERROR_BITS if layer.activation == "softmax" else USUAL_ERROR_BITS
    return min(max((factor_range(layer.weight_limit)[1] << step.shift) >> bits, 1), 2 << GAIN_BITS)
