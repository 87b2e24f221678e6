"""The default rule for quantities: a correction that is added to the network's outputs.

    y = the network's y + base + echo * offset + trust * (level + slopes @ (features - mean))

The features are the inputs and the last hidden layer's outputs. `offset` follows the last error,
and the line the last few dozen. Both always learn, but each counts only as far as it has been
right, so where nothing drifts the network answers alone. `base` takes sudden, lasting steps.
"""

from dataclasses import dataclass
from typing import ClassVar, Self

from microdelta_firmware.model.body import Body
from microdelta_firmware.model.heads import Quantities
from microdelta_firmware.model.rules.base import Rule
from microdelta_firmware.model.rules.pacing import SCORED_LESSONS
from microdelta_firmware.model.scaling import Ints
from microdelta_firmware.model.state_field import StateField, counter, within
from microdelta_firmware.model.stored import Fields, Stored

# Errors are in fine counts, in which an output's whole range is within +-2^25.
OUTPUT_BITS = 25
FINE_LIMIT = 1 << 26
SHARE_BITS = 12  # rates and other shares are Q12
WHOLE = 1 << SHARE_BITS

FEATURE_LIMIT = 1 << 12
FEATURE_DEVIATION = 1 << 9  # of an input in training
SLOPE_LIMIT = 1 << 27  # in fine counts for 2^12 counts of a feature
TERMS_LIMIT = 1 << 28  # each feature's term is clipped to an equal part of this
MOST_SHIFT = 28

# A lesson counts by how far its inputs are from the last one's. A loop at 1 kHz would otherwise
# learn the present moment a thousand times over, and forget the rest of its path.
STRIDE = 890  # the mean change of an input that makes a whole stride
LEAST_STRIDE = 5
# The line's pace is the square of the stride times this, so in such a loop it all but rests.
LINE_STRIDES, LEAST_PACE = 7, 16
# The offset counts only within 16 usual distances of the last lesson. When lessons stop, it would
# otherwise hold the last moment's error for ever.
NEAR_BITS, USUAL_BITS = 4, 4

OFFSET_RATE, LEVEL_RATE, MEAN_RATE = 3900, 450, 660
SLOPE_RATE = 384  # the slopes correct 3/8 of an error at most; see `slope_energy`
ENERGY_SHIFT = 5
STEP_BITS = 4  # a slope's step gains this many bits, after a clip that makes room for them
STEP_LIMIT = 1 << 23

# A gain g moves by rate * error * part / (weight * spread^2 + part^2), for its part of the sum.
GAIN_BITS = 16
FULL_GAIN = 1 << GAIN_BITS
RATIO_BITS = 10  # the three are brought under 2^this first
TRUST_START, MOST_TRUST = FULL_GAIN // 5, FULL_GAIN + FULL_GAIN // 8
TRUST_RATE, TRUST_WEIGHT = 64, 128  # a rate is in 16ths
ECHO_START = FULL_GAIN // 32
ECHO_RATE, ECHO_WEIGHT = 2, 12

# In halves of the spread: an error is clipped at the first of these, and is wild beyond the second.
# One that is followed by three alike, at least half as wild, is a step. One beyond the third
# teaches nothing if it comes alone.
CLIP_HALVES, WILD_HALVES, ABSURD_HALVES = 12, 7, 20
SPREAD_LIMIT = 1 << 24
WILD_RUN_BITS = 2
WILD_RUN = 1 << WILD_RUN_BITS
SETTLING, SETTLING_BITS = 12, 3  # the lessons after a step each add 1/8 of their error to `base`

# What is kept for each output: its name and range.
OUTPUT_FIELDS = {
    "score": (1, SPREAD_LIMIT),  # its spread: the recent mean size of its error, wild ones clipped
    "base": (-FINE_LIMIT, FINE_LIMIT),
    "offset": (-FINE_LIMIT, FINE_LIMIT),
    "echo": (0, FULL_GAIN),
    "level": (-FINE_LIMIT, FINE_LIMIT),
    "trust": (0, MOST_TRUST),
    "wild": (-SETTLING, WILD_RUN - 1),  # errors in a row; below 0, the lessons left to settle
    "last": (-FINE_LIMIT, FINE_LIMIT),
    "wild_mean": (-FINE_LIMIT, FINE_LIMIT),  # so far: a quarter of each
}


@dataclass(frozen=True, eq=False)
class Correction:
    shifts: tuple[int, ...]  # right, from each of `sources` to its features; negative for left
    spreads: Ints  # (outputs,): the mean size of each one's error in training
    trust: int  # at the start

    def fits(self, body: Body) -> bool:
        return (
            isinstance(body.head, Quantities)
            and len(self.shifts) == len(sources(body))
            and all(-SHARE_BITS <= shift <= MOST_SHIFT for shift in self.shifts)
            and all(
                body.largest_input(index) << max(-shift, 0) <= TERMS_LIMIT
                for index, shift in zip(sources(body), self.shifts, strict=True)
            )
            and self.spreads.shape == (body.head.outputs,)
            and within(self.spreads, least_spread(body), SPREAD_LIMIT)
            and 0 <= self.trust <= MOST_TRUST
        )

    def state(self, body: Body) -> list[StateField]:
        outputs, features, most = body.head.outputs, feature_count(body), FEATURE_LIMIT * WHOLE
        farthest = STRIDE * len(body.inputs)
        starts = {"score": self.spreads, "trust": self.trust, "echo": ECHO_START}
        return [
            counter("scored", SCORED_LESSONS),  # with none yet, there is no correction
            counter("usual", farthest, start=farthest),  # the recent distance between lessons
            *(
                StateField(name, "<i4", (outputs,), *ends, starts.get(name, 0))  # type: ignore[arg-type]
                for name, ends in OUTPUT_FIELDS.items()
            ),
            StateField("mean", "<i4", (features,), -most, most + WHOLE - 1),  # Q12
            StateField("previous", "<i4", (len(body.inputs),), -FEATURE_LIMIT, FEATURE_LIMIT),
            StateField("slopes", "<i4", (outputs, features), -SLOPE_LIMIT, SLOPE_LIMIT),
        ]

    def stored(self) -> Stored:
        return {"shifts": list(self.shifts), "spreads": self.spreads, "trust": self.trust}

    @classmethod
    def read(cls, fields: Fields) -> Self:
        return cls(
            fields.integers("shifts"), fields.integer_array("spreads"), fields.integer("trust")
        )


@dataclass(frozen=True, eq=False)
class Correcting(Rule):
    """The correction alone, for layers that cannot learn."""

    TAG: ClassVar[str] = "correcting"

    correction: Correction

    def fits(self, body: Body) -> bool:
        return not body.learners and self.correction.fits(body)

    def score_unit(self, body: Body) -> float:
        assert isinstance(body.head, Quantities)
        return float(body.head.scaling.step[0] * 2.0 ** fine_shift(body))

    def state(self, body: Body) -> list[StateField]:
        return self.correction.state(body)

    def stored(self) -> Stored:
        return {"correction": self.correction.stored()}

    @classmethod
    def read(cls, fields: Fields) -> Self:
        return cls(fields.part("correction", Correction.read))


def sources(body: Body) -> list[int]:
    """The layers whose inputs are the features."""
    return sorted({0, len(body.layers) - 1})


def feature_count(body: Body) -> int:
    return sum(body.layers[index].inputs for index in sources(body))


def fine_shift(body: Body) -> int:
    """Right, from an output's counts to fine ones; negative for left."""
    assert isinstance(body.head, Quantities)
    return max(body.head.scaling.high, -body.head.scaling.low).bit_length() - OUTPUT_BITS


def least_spread(body: Body) -> int:
    """Half a count of an output: errors below that are rounding."""
    return max((1 << max(-fine_shift(body), 0)) // 2, 2)


def slope_energy(body: Body) -> int:
    """Added to the features' energy: as much as each input twice over, and one more."""
    return (2 * len(body.inputs) + 1) * (FEATURE_DEVIATION >> ENERGY_SHIFT) ** 2
