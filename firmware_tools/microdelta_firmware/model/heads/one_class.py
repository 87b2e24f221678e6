"""The head that raises an alarm when a row is far from every prototype of what is normal.

A distance is log2 of a sum of squares, Q8, so two octaves of it are twice as far. A row's
strangeness is its least distance to a prototype, less that prototype's slack.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import ClassVar, Self

import numpy as np

from microdelta_firmware.model.features.base import LOG_BITS
from microdelta_firmware.model.heads.base import Head
from microdelta_firmware.model.layer import Layer
from microdelta_firmware.model.scaling import Ints
from microdelta_firmware.model.state_field import StateField, counter, within
from microdelta_firmware.model.stored import Fields, Stored

OCTAVE = 1 << LOG_BITS
LOW, HIGH = -8192, 8191  # of a row's values
MAX_SLOTS = 256

# A term of the sum is |difference| * gain >> GAIN_BITS, in which one deviation is DEVIATION.
GAIN_BITS = 10
GAIN_LIMIT = 1 << 13
DEVIATION = 16
LEAST_SQUARES = DEVIATION**2  # no threshold is nearer than one deviation of one value
SQUARES_BITS = 29  # the sum stays under 2^this
DISTANCE_LIMIT = 64 * OCTAVE

# A prototype whose members lie much farther from it than is typical gets the excess as slack.
TOLERANCE = OCTAVE // 4
MOST_SLACK = 4 * OCTAVE

# The running mean of strangeness takes at most STEADY_CAP over the threshold, so that one knock
# is soon forgotten. One sample raises the alarm by itself from GROSS over it. During an
# alarm the score is the sample's own, if that is higher, and so tells how bad it is.
STEADY_CAP = OCTAVE
GROSS = 3 * OCTAVE
MAX_STEADY_BITS = 6
# It strays about half as far as one sample does. Its threshold lies this much higher still, since
# a machine changes a little from one hour to the next, and no mean evens that out.
STEADY_MARGIN = 5 * OCTAVE // 16

# A score is 2^(half the excess over the threshold), Q14.
SCORE_OCTAVES = 14  # either way from 1


@dataclass(frozen=True, eq=False)
class OneClass(Head):
    """The rows are the last layer's outputs or, with no layer, the front end's."""

    TAG: ClassVar[str] = "one_class"
    NAMES_INPUTS: ClassVar[bool] = True
    NEEDS_LAYERS: ClassVar[bool] = False

    centres: Ints  # (trained prototypes, values of a row)
    radii: Ints  # (trained prototypes,), the mean distance of each one's members
    gains: Ints  # (values of a row,), 1..GAIN_LIMIT
    slots: int  # prototypes at most, those that learning adds included
    typical: int  # a normal row's strangeness
    threshold: int
    steady_bits: int  # the running mean moves by 1 / 2^this; 0 judges each sample alone
    waiting: int = 0  # lessons before the first alarm can come

    @property
    def outputs(self) -> int:
        return len(self.gains)

    @property
    def stride(self) -> int:
        """A prototype's values in memory: an even number."""
        return self.outputs + self.outputs % 2

    @property
    def term_limit(self) -> int:
        return math.isqrt((1 << SQUARES_BITS) // self.outputs - 2)

    def fits(self, layers: Sequence[Layer]) -> bool:
        figures = np.array([self.typical, self.threshold, self.waiting, *self.radii])
        return (
            all(layer.activation == "linear" and not layer.learns for layer in layers)
            and all(layer.low >= LOW and layer.high <= HIGH for layer in layers)
            and self.gains.ndim == 1
            and all(layer.rows == self.outputs for layer in layers)
            and self.centres.shape == (*self.radii.shape, self.outputs)
            and len(self.radii) <= self.slots <= MAX_SLOTS
            and self.slots % 2 == 0
            and len(self.radii) + self.waiting > 0
            and within(self.centres, LOW, HIGH)
            and within(self.gains, 1, GAIN_LIMIT)
            and within(figures, 0, DISTANCE_LIMIT)
            and 0 <= self.steady_bits <= MAX_STEADY_BITS
        )

    def state(self, layers: Sequence[Layer]) -> list[StateField]:
        trained, odd = len(self.radii), self.stride - self.outputs
        free = self.slots - trained
        centres = np.pad(self.centres, ((0, free), (0, odd)))
        gains = np.pad(self.gains, (0, odd), constant_values=1)
        radii = np.pad(self.radii, (0, free))
        return [
            *super().state(layers),
            counter("used", self.slots, low=trained, start=trained),
            counter("waiting", self.waiting, start=self.waiting),
            counter("typical", DISTANCE_LIMIT, start=self.typical),
            counter("threshold", DISTANCE_LIMIT, start=self.threshold),
            # Added to every distance, so that they stay comparable while the gains learn.
            counter("level", DISTANCE_LIMIT // 2),
            StateField("gains", "<i2", gains.shape, 1, GAIN_LIMIT, gains),
            StateField("radii", "<i2", radii.shape, 0, DISTANCE_LIMIT, radii),
            StateField("centres", "<i2", centres.shape, LOW, HIGH, centres),
        ]

    def stored(self) -> Stored:
        return {
            "centres": self.centres,
            "radii": self.radii,
            "gains": self.gains,
            "slots": self.slots,
            "typical": self.typical,
            "threshold": self.threshold,
            "steady_bits": self.steady_bits,
            "waiting": self.waiting,
        }

    @classmethod
    def read(cls, fields: Fields) -> Self:
        return cls(
            centres=fields.integer_array("centres"),
            radii=fields.integer_array("radii"),
            gains=fields.integer_array("gains"),
            slots=fields.integer("slots"),
            typical=fields.integer("typical"),
            threshold=fields.integer("threshold"),
            steady_bits=fields.integer("steady_bits"),
            waiting=fields.integer("waiting"),
        )
