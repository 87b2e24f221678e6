"""How large a classifier's steps are: as large as the evidence of a change allows, and no larger.

Four things each halve the pace some number of times. All are counted in 256ths of a halving.

    calm    falls with each mistake; right answers raise it, unless a change is confirmed
    doubt   falls when the nearest recent sample confirms a mistaken one's label, and rises when
            it does not, so random labels stop all learning. It returns to `caution`
    streak  near misses in a row may only mean that nobody reports the right answers
    wear    mistakes that last are not cured by large steps, which in time ruin the weights

Of the last two, only the larger counts.
"""

from dataclasses import dataclass
from typing import Self

from microdelta_firmware.model.scaling import Scaling
from microdelta_firmware.model.state_field import StateField, counter
from microdelta_firmware.model.stored import Fields, Stored
from microdelta_firmware.model.tables import ONE

HALVING_BITS = 8
HALVING = 1 << HALVING_BITS
STILL = 7 * HALVING  # from here on no step is taken

# A mistake is a surprise if the right class was not even second, or far behind.
MOST_CALM, LEAST_CALM = 15 * HALVING // 2, -5 * HALVING
MISTAKE, SURPRISE = 160, 512

MOST_DOUBT, LEAST_DOUBT = 13 * HALVING, -HALVING
CONFIRMED = 272  # less the part of it that chance would earn
UNCONFIRMED = 46  # which each such mistake costs besides
SAME_BITS = 7  # two rows are the same if they differ by 1/128 of the inputs' range, on average
CONTRADICTED = 2 * HALVING  # for the same row with another label, as from a stuck sensor
INSISTING_RUN, INSISTED = 4, 128  # a surprise that far into a run of equal labels counts too
SETTLING_BITS = 9  # a right answer takes doubt 1/512 of the way to caution

FREE_STREAK, MOST_STREAK = 3, 10
STREAK = HALVING // 2  # for each further one; a surprise takes one off

# Wear counts the mistakes among the last thousand or so lessons, Q10.
WEAR_BITS = 10
FREE_WEAR, MOST_WEAR = 32 << WEAR_BITS, 80 << WEAR_BITS
WEAR_SHIFT = 6  # so 16 more of them halve the pace

SCORED_LESSONS = 32  # the score is the mean of those so far, and then remembers about this many
SCORE_RATE_BITS = 12


@dataclass(frozen=True)
class Pacing:
    caution: int  # the more rows a network was trained on, the less one more should move it
    calm: int  # at the start
    credit: int  # of calm, for a right answer: more for a network that always made mistakes

    def fits(self) -> bool:
        return (
            0 <= self.caution <= MOST_DOUBT
            and LEAST_CALM <= self.calm <= MOST_CALM
            and 0 <= self.credit <= MOST_CALM
        )

    def state(self) -> list[StateField]:
        return [
            counter("calm", MOST_CALM, low=LEAST_CALM, start=self.calm),
            counter("doubt", MOST_DOUBT, low=LEAST_DOUBT, start=self.caution),
            counter("streak", MOST_STREAK),
            counter("wear", MOST_WEAR),
            counter("scored", SCORED_LESSONS),
            counter("score", ONE),  # the share of recent lessons that it had right, Q14
        ]

    def stored(self) -> Stored:
        return {"caution": self.caution, "calm": self.calm, "credit": self.credit}

    @classmethod
    def read(cls, fields: Fields) -> Self:
        return cls(fields.integer("caution"), fields.integer("calm"), fields.integer("credit"))


def same_distance(inputs: Scaling) -> int:
    return (len(inputs) * (inputs.high - inputs.low)) >> SAME_BITS
