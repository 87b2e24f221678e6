"""What a model that learns adds. Its head's way of being taught is in HEAD_lessons.py."""

import struct
import time
from collections.abc import Callable
from typing import Any

from udelta import ops
from udelta.model import Model, borrow


class Learned:
    """What all loads of one model share. loading.py fills it."""

    record: dict[str, Any]
    folder: str
    state: memoryview  # the part of the memory that learning changes
    gathered: bytearray | None
    changes: list[int]  # one count, raised before each is made
    saved_changes: int
    saved_at: Any  # ticks_ms
    naming: bool  # the last label is not in the state yet
    numbers: dict[Any, int]  # the class of each label, and of other ways in which it was written


class Part(Model):
    """`wanted` is a label or, for regression, a number or a row of numbers."""

    _storage: Any = None  # kept for autosave: an import needs more stack than a thread may have

    # loading.py sets these.
    _learned: Learned
    _state: memoryview

    # From the head's lessons: (learning operation, reading, wanted).
    _teach: Callable[[int, Any, Any], None]

    def _start(self, record: dict[str, Any]) -> None:
        self._change_if = (int, self._change)
        self._rate_data = bytearray(4)  # which asks for the rate of training
        self._apply = self._alone(self._change)

    def learn(self, reading: Any, wanted: Any) -> None:
        """Learn one sample: by the default rule, or by the incremental rule if `rate` is set."""
        if self._rate is None:
            self._teach(ops.LEARN, reading, wanted)
        else:
            self._ask(ops.RATE, self._rate_data)  # each load has its own
            self._teach(ops.STEP, reading, wanted)
        if self._autosave_ms:
            self._autosave()

    def accumulate(self, reading: Any, wanted: Any) -> None:
        """The cumulative rule: gather this sample's update, and leave the weights until `apply`."""
        if self._learned.gathered is None:
            self.rate = self._rate if self._learned.record["gather_bytes"] else 1  # or refuse
            self._learned.gathered = bytearray(self._learned.record["gather_bytes"])
        self._ask(ops.RATE, self._rate_data)  # each load has its own
        self._teach(ops.GATHER, reading, wanted)
        if self._autosave_ms:
            self._autosave()

    def apply(self) -> None:
        """Move the weights by all that `accumulate` has gathered."""
        if self._learned.gathered and any(self._learned.gathered):
            self._apply(ops.APPLY, None)

    def save(self) -> bool:
        """Write what has been learned to flash. False if there was nothing new to write."""
        if self._learned.changes[0] == self._learned.saved_changes:
            return False
        return (self._storage or borrow("storage")).save(self)

    def reset(self) -> None:
        """Go back to what was deployed, in RAM and in flash."""
        (self._storage or borrow("storage")).reset(self)

    @property
    def steps(self) -> int:
        """How many samples it has learned since training."""
        return self._counts()[0]

    @property
    def recent_score(self) -> float | None:
        """On its last few dozen lessons, each predicted first: accuracy, or the mean error."""
        where = self._learned.record.get("score")
        if where and self._state[where[0]]:
            return struct.unpack_from("<i", self._state, where[1])[0] * where[2]
        return None

    @property
    def rate(self) -> float | None:
        """The plain rules' constant c."""
        return self._rate

    @rate.setter
    def rate(self, rate: float | None) -> None:
        from udelta.rates import NO_PLAIN_RULES, rate_number

        number = 0 if rate is None else rate_number(rate)
        if number and not self._learned.record["gather_bytes"]:
            raise ValueError(NO_PLAIN_RULES)
        self._rate, self._rate_data = rate, bytearray(struct.pack("<i", number))
        self._bind()

    def _counts(self) -> tuple[int, int]:
        """(steps, outputs in use), with which every state begins."""
        self._ask(ops.NOTHING, None)  # undoes what a Ctrl-C left unfinished
        return struct.unpack_from(ops.STATE_COUNTS, self._state)

    def _read_and_change(self, operation: int, reading: Any) -> int:
        result = self._read(reading)
        self._change_if[result == 0](operation)
        return result

    def _change(self, operation: int, _: None = None) -> int:
        """In a job: one operation that changes the state."""
        changes = self._learned.changes
        changes[0] = (changes[0] + 1) & ops.COUNT_MASK
        return self._run(self._memory, operation, self._learned.gathered)

    def _autosave(self, _: Any = 0, __: Any = 0, ___: Any = 0) -> None:
        # The arguments are what a closure tells of its call (see taps.py).
        # A negative age means that the clock has wrapped, after days.
        if not 0 <= time.ticks_diff(time.ticks_ms(), self._learned.saved_at) < self._autosave_ms:
            self._storage.autosave(self)
