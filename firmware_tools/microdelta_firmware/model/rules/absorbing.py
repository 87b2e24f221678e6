"""The rule that adds "this too is normal" to a trained one-class model.

A lesson joins its nearest free prototype, or becomes one in the place of the pair that is cheapest
to merge. The trained prototypes, the gains and the threshold never change.
"""

from dataclasses import dataclass
from typing import ClassVar, Self

import numpy as np

from microdelta_firmware.model.body import Body
from microdelta_firmware.model.heads.one_class import DISTANCE_LIMIT, HIGH, LOW, OneClass
from microdelta_firmware.model.rules.base import Rule
from microdelta_firmware.model.state_field import StateField, counter
from microdelta_firmware.model.stored import Fields, Stored

MOST_MEMBERS = 64  # a prototype's count stops here, so that it can still move
SHARE_BITS = 8  # of the way that a prototype moves
DITHER_STEP = 157  # near 256 over the golden ratio: rounding by its multiples evens out
RADIUS_BITS = 3  # a radius moves by 1 / 2^this
LONG_RUN = 64  # of strange lessons in a row; the count stops here
UNKNOWN_COST = DISTANCE_LIMIT + (1 << 12)  # above that of any merger


@dataclass(frozen=True, eq=False)
class Absorbing(Rule):
    TAG: ClassVar[str] = "absorbing"

    def fits(self, body: Body) -> bool:
        head = body.head
        return (
            isinstance(head, OneClass)
            and head.slots - len(head.radii) >= 2
            and body.inputs.low >= LOW
            and body.inputs.high <= HIGH
        )

    def state(self, body: Body) -> list[StateField]:
        assert isinstance(body.head, OneClass)
        slots, first = body.head.slots, len(body.head.radii)
        return [
            counter("run", LONG_RUN),
            counter("turn", slots - 1, low=first, start=first),  # whose cost was renewed last
            StateField("members", "<i2", (slots,), 1, MOST_MEMBERS, 1),
            # Of merging each with its best partner, when that was last worked out.
            StateField("costs", "<i2", (slots,), -DISTANCE_LIMIT, UNKNOWN_COST),
        ]

    def trusts(self, body: Body, state: np.void) -> bool:
        return bool(state["used"][0] or state["waiting"][0])

    def stored(self) -> Stored:
        return {}

    @classmethod
    def read(cls, fields: Fields) -> Self:
        return cls()
