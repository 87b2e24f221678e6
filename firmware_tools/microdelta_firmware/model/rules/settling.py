"""The rule of a one-class model that starts with nothing: it also finds its gains and threshold.

Each lesson is scored before it is learned, so the threshold comes from rows that were unseen.
"""

from dataclasses import dataclass
from typing import ClassVar, Self

from microdelta_firmware.model.body import Body
from microdelta_firmware.model.heads.one_class import (
    DEVIATION,
    DISTANCE_LIMIT,
    GAIN_BITS,
    HIGH,
    LOW,
    OCTAVE,
    OneClass,
)
from microdelta_firmware.model.rules.absorbing import Absorbing
from microdelta_firmware.model.state_field import StateField, counter
from microdelta_firmware.model.stored import Fields, Stored

READY = 256  # lessons before the first alarm
# After this many scores the gains and the threshold stay, until a long run of strange lessons shows
# a state far rougher than any before. Then the threshold is found afresh.
SETTLED = 4096
QUIET = 3 * OCTAVE  # a lesson this far under the typical is of a calmer state, and is not counted

# A column's deviation is the running mean of its distance from the nearest prototype, Q8.
DEVIATION_BITS = 8
LEAST_DEVIATION_BITS = DEVIATION_BITS + 1  # two counts
DEVIATION_LIMIT = (HIGH - LOW) << DEVIATION_BITS
GAIN_OCTAVES = GAIN_BITS + DEVIATION_BITS + DEVIATION.bit_length() - 1  # of gain * deviation
EXTENT_BITS = 6  # a deviation counts as at least 1/64 of the prototypes' extent
OUTLIER_BITS = 2  # and one lesson as at most four deviations
SLOWEST_BITS = 10  # running means remember about 1,024 lessons
RECIPROCAL_BITS = 16

# The tail is the running mean of the highest strangeness in each block of lessons. About one
# normal row in 110 is stranger.
BLOCK_BITS = 6
SLOWEST_TAIL_BITS = 4
TAIL_CAP = 2 * OCTAVE  # the most that one block can lie above the tail; the first, twice this


@dataclass(frozen=True, eq=False)
class Settling(Absorbing):
    TAG: ClassVar[str] = "settling"

    # 1 for columns in like units, such as a window's logarithms: each gain then goes only half
    # way from their mean, which makes the order of the lessons matter far less. Else 0.
    pooling_bits: int

    def fits(self, body: Body) -> bool:
        head = body.head
        return (
            super().fits(body)
            and isinstance(head, OneClass)
            and not len(head.radii)
            and head.waiting >= head.slots
            and self.pooling_bits in (0, 1)
        )

    def state(self, body: Body) -> list[StateField]:
        return [
            *super().state(body),
            counter("counted", SETTLED),  # scores that went into the next three
            counter("mean", DISTANCE_LIMIT << SLOWEST_BITS),  # `typical`, with ten more bits
            counter("peak", DISTANCE_LIMIT),  # of this block
            counter("tail", DISTANCE_LIMIT),
            StateField("deviations", "<i4", (body.head.outputs,), 0, DEVIATION_LIMIT),
        ]

    def stored(self) -> Stored:
        return {"pooling_bits": self.pooling_bits}

    @classmethod
    def read(cls, fields: Fields) -> Self:
        return cls(fields.integer("pooling_bits"))
