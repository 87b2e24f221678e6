"""What a network knows of the readings that it has seen, so that it can tell an unfamiliar one.

A reading's signature is how far a few classes' sums fall short of the winner's, and then a few
inputs, each brought to 0..127. It is familiar if that is within the radius of a prototype, by the
sum of the differences, and no input is wild: far beyond where its scaling saturates.
"""

from dataclasses import dataclass
from typing import Self

import numpy as np

from microdelta_firmware.model.body import Body
from microdelta_firmware.model.layer import SUM_LIMIT
from microdelta_firmware.model.scaling import Ints
from microdelta_firmware.model.state_field import StateField, counter, within
from microdelta_firmware.model.stored import Fields, Stored

MIDDLE, TOP = 64, 127  # of a signature's values
WORD = 4  # the sums, and the inputs, are padded with zeros to a multiple of this
MOST_VALUES = 16  # of each of the two
MOST_PROTOTYPES = 64  # in a group, and taught
RADIUS_LIMIT = 2 * MOST_VALUES * TOP
SUM_GAIN_BITS = 8
SUM_REACH = 1 << 20  # of a shifted sum, so that its product with the gain fits

# An input is wild from 2^reach counts beyond an end of its scaling. With OPEN it never is.
OPEN = 30
MOST_REACH = 27  # a kernel counts no further exactly


@dataclass(frozen=True, eq=False)
class Familiarity:
    sums: int  # the first outputs that a signature has; 0 for a regression
    sum_middle: int  # value = MIDDLE + (((shortfall - this) >> sum_shift) * sum_gain >> 8)
    sum_shift: int
    sum_gain: int
    columns: Ints  # the inputs that it has: value = MIDDLE + (x >> input_shift)
    input_shift: int
    # A group for each trained class, of which a reading meets that of its predicted class; one for
    # a regression. A radius of 0 is an empty place.
    centres: Ints  # (groups, prototypes, sums + columns)
    radii: Ints  # (groups, prototypes)
    reach: Ints  # (inputs, 2), below and above
    taught: int  # places for lessons that were unfamiliar, which every reading meets
    taught_radius: int
    # Learning moves the sums, so a taught prototype also knows a reading by its inputs alone.
    same_radius: int

    @property
    def first_input(self) -> int:
        return self.sums + -self.sums % WORD

    @property
    def width(self) -> int:
        """Of a signature in memory."""
        return self.first_input + len(self.columns) + -len(self.columns) % WORD

    def padded(self, values: Ints) -> Ints:
        """(..., sums + columns) to (..., width)."""
        result = np.zeros((*values.shape[:-1], self.width), np.int64)
        result[..., : self.sums] = values[..., : self.sums]
        result[..., self.first_input :][..., : len(self.columns)] = values[..., self.sums :]
        return result

    def fits(self, body: Body) -> bool:
        groups = body.head.outputs if self.sums else 1
        return (
            bool(body.layers)
            and 0 <= self.sums <= min(body.head.outputs, MOST_VALUES)
            and not (self.sums and body.head.values)
            and 0 <= self.sum_middle < SUM_LIMIT
            and within(np.array([self.sum_shift, self.input_shift]), 0, OPEN)
            and 0 <= self.sum_gain < 2 << SUM_GAIN_BITS
            and self.columns.ndim == 1
            and 0 < len(self.columns) <= MOST_VALUES
            and within(self.columns, 0, len(body.inputs) - 1)
            and self.radii.ndim == 2
            and self.centres.shape == (groups, self.radii.shape[1], self.sums + len(self.columns))
            and len(self.radii) == groups
            and within(np.array([self.radii.shape[1], self.taught]), 0, MOST_PROTOTYPES)
            and within(self.centres, 0, TOP)
            and within(
                np.append(self.radii, [self.taught_radius, self.same_radius]), 0, RADIUS_LIMIT
            )
            and self.taught_radius > 0
            and self.reach.shape == (len(body.inputs), 2)
            and within(self.reach, 0, OPEN)
        )

    def state(self) -> list[StateField]:
        reach = np.pad(self.reach.ravel(), (0, -self.reach.size % WORD))
        return [
            counter("familiar_used", self.taught),
            counter("familiar_next", max(self.taught - 1, 0)),  # the oldest gives way
            StateField("familiar_reach", "u1", reach.shape, 0, OPEN, reach),
            StateField("familiar_taught", "u1", (self.taught, self.width), 0, TOP),
        ]

    def stored(self) -> Stored:
        return {name: getattr(self, name) for name in (*_INTEGERS, *_ARRAYS)}

    @classmethod
    def read(cls, fields: Fields) -> Self:
        parts: Stored = {name: fields.integer(name) for name in _INTEGERS}
        parts |= {name: fields.integer_array(name) for name in _ARRAYS}
        return cls(**parts)


_INTEGERS = (
    *("sums", "sum_middle", "sum_shift", "sum_gain", "input_shift"),
    *("taught", "taught_radius", "same_radius"),
)
_ARRAYS = ("columns", "centres", "radii", "reach")
