"""The default rule for classes: a step on the new sample, and more on old rows after a mistake."""

from dataclasses import dataclass
from typing import ClassVar, Self

import numpy as np

from microdelta_firmware.model.body import Body
from microdelta_firmware.model.heads import Classes
from microdelta_firmware.model.rules.centring import centring_fits, centring_state
from microdelta_firmware.model.rules.gradient import Gradient, GradientRule
from microdelta_firmware.model.rules.normalised import FULL_PACE
from microdelta_firmware.model.rules.pacing import Pacing
from microdelta_firmware.model.scaling import Ints
from microdelta_firmware.model.state_field import StateField, counter, within
from microdelta_firmware.model.stored import Fields, Stored
from microdelta_firmware.model.tables import ONE

MARGIN_LIMIT = 1 << 28

# Work on old rows is owed for each sample, times its pace, and is counted in sixths of a step.
MISTAKE_WORK, CLOSE_WORK, CLEAR_WORK = 96, 40, 6  # if it was wrong, barely right, clearly right
LOOK_WORK, UPDATE_WORK = 2 * FULL_PACE, 5 * FULL_PACE  # a pass forward; the update after it
MOST_WORK = 54 * FULL_PACE  # in one call; the rest waits for the next
MOST_OWED = 180 * FULL_PACE

# The share of old rows that are kept ones, in 64ths. They wait until the score shows that the model
# has caught up, unless one class, in a long run or newly taught, could crowd out the others.
SHARE_BITS = 6
KEPT_SHARE, ALL_KEPT = 16, 64
CAUGHT_UP = 15 * ONE // 16

# A new class's first examples owe as much work as one call does. They need only a part of the
# margin, and so take less from the classes beside them.
NEW_CLASS_PACE = 3 * FULL_PACE // 4
NEW_MARGIN_BITS = 2
LEAST_SATURATED = 3  # a reading teaches nothing if so many inputs saturate, and over half of them
RUN_ROWS = 2  # of the ring, at most, that a run of equal labels takes
LONG_RUN = 32  # equal labels in a row, or a new class's first examples
MAX_REPLAY_ROWS = 1 << 14
DRAW_BITS = 16  # of a random number, which pick a row: their product with a count fits 30 bits


@dataclass(frozen=True, eq=False)
class Replaying(GradientRule):
    """Its rows are a ring of the newest samples, the training data's, then new classes'."""

    TAG: ClassVar[str] = "replaying"

    pacing: Pacing
    margin: int  # a row whose class leads by this much, in counts of a sum, gets no step
    ring: int  # rows
    known: int  # the first so many classes were trained
    examples: int  # rows kept for each of the others
    kept_rows: Ints  # (kept, inputs), scaled rows that stand for the training data
    kept_classes: Ints  # (kept,)

    def fits(self, body: Body) -> bool:
        return (
            super().fits(body)
            and isinstance(body.head, Classes)
            and centring_fits(body, self.gradient.normalised)
            and self.pacing.fits()
            and 0 < self.margin <= MARGIN_LIMIT
            and self.kept_classes.ndim == 1
            and self.kept_rows.shape == (len(self.kept_classes), len(body.inputs))
            and 0 <= self.known <= body.head.outputs
            and min(self.ring, self.examples) >= 0
            and self._rows(body) <= (MAX_REPLAY_ROWS if self.ring else 0)
            and within(self.kept_rows, body.inputs.low, body.inputs.high)
            and within(self.kept_classes, 0, body.head.outputs - 1)
        )

    @property
    def slides(self) -> bool:
        return True

    def score_unit(self, body: Body) -> float:
        return 1 / ONE

    def state(self, body: Body) -> list[StateField]:
        kept, last_in_ring = len(self.kept_rows), max(self.ring - 1, 0)
        return [
            *super().state(body),
            *self.pacing.state(),
            counter("owed", MOST_OWED, low=-LOOK_WORK - UPDATE_WORK),
            counter("replayed", last_in_ring),  # the row of the ring that was last gone over
            counter("label", body.layers[-1].rows - 1),  # the last sample's class
            counter("run", LONG_RUN),  # how many samples in a row had it
            counter("newest", last_in_ring, start=last_in_ring),  # the last sample's row
            counter("recent", self.ring),  # rows in use in the ring
            counter("kept", self._rows(body) - self.ring, start=kept),  # and after it
            StateField(
                "taught", "<i4", (body.layers[-1].rows - self.known,), 0, LONG_RUN
            ),  # of each new class
            *centring_state(body, self.gradient.normalised),
            *self._memory(body),
        ]

    def trusts(self, body: Body, state: np.void) -> bool:
        kept = len(self.kept_rows) + int(np.minimum(state["taught"], self.examples).sum())
        last_class = max(int(state["label"][0]), int(state["labels"].max(initial=0)))
        return int(state["kept"][0]) == kept and last_class < int(state["classes"][0])

    def replay_bytes(self, body: Body) -> int:
        return sum(np.dtype((field.dtype, field.shape)).itemsize for field in self._memory(body))

    def stored(self) -> Stored:
        return {
            "gradient": self.gradient.stored(),
            "pacing": self.pacing.stored(),
            "margin": self.margin,
            "ring": self.ring,
            "known": self.known,
            "examples": self.examples,
            "kept_rows": self.kept_rows,
            "kept_classes": self.kept_classes,
        }

    @classmethod
    def read(cls, fields: Fields) -> Self:
        return cls(
            gradient=fields.part("gradient", Gradient.read),
            pacing=fields.part("pacing", Pacing.read),
            margin=fields.integer("margin"),
            ring=fields.integer("ring"),
            known=fields.integer("known"),
            examples=fields.integer("examples"),
            kept_rows=fields.integer_array("kept_rows"),
            kept_classes=fields.integer_array("kept_classes"),
        )

    def _rows(self, body: Body) -> int:
        return self.ring + len(self.kept_rows) + (body.layers[-1].rows - self.known) * self.examples

    def _memory(self, body: Body) -> list[StateField]:
        """The rows and their classes, each padded to whole words."""
        inputs, count = body.inputs, self._rows(body)
        rows = np.zeros((count, len(inputs) + -len(inputs) % 4), np.int64)
        labels = np.zeros(count + count % 2, np.int64)
        kept = slice(self.ring, self.ring + len(self.kept_rows))
        rows[kept, : len(inputs)], labels[kept] = self.kept_rows, self.kept_classes
        byte = np.iinfo(np.int8)
        dtype = "i1" if byte.min <= inputs.low and inputs.high <= byte.max else "<i2"
        return [
            StateField("rows", dtype, rows.shape, inputs.low, inputs.high, rows),
            StateField("labels", "<u2", labels.shape, 0, body.layers[-1].rows - 1, labels),
        ]
