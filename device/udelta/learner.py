"""A model that also learns."""

import struct
import time
from typing import Any

import udelta
from udelta import ops
from udelta.model import Model, borrow


class Learner(Model):
    """`wanted` is a label or, for regression, a number or a row of numbers."""

    # loading.py sets these, so that the code that does it need not stay in RAM.
    _state: memoryview  # the part of `_memory` that learning changes
    _folder: str
    _record: dict[str, Any]
    _gathered: bytearray | None
    _changed: bool  # since the last save. It is set before the change is made
    _saved_at: Any  # ticks_ms
    _rate: float | None
    _target: list[Any]  # holds a regression's lone target
    _spellings: list[Any]  # other ways in which labels were written
    _numbers: list[int]  # and their classes

    def learn(self, reading: Any, wanted: Any) -> None:
        """Learn one sample: by the default rule, or by the incremental rule if `rate` is set."""
        self._read(reading)
        self._update(ops.LEARN if self._rate is None else ops.STEP, wanted)

    def accumulate(self, reading: Any, wanted: Any) -> None:
        """The cumulative rule: gather this sample's update, and leave the weights until `apply`."""
        self._read(reading)
        if self._gathered is None:
            self._gathered = bytearray(self._record["gather_bytes"])
        self._update(ops.GATHER, wanted)

    def apply(self) -> None:
        """Move the weights by all that `accumulate` has gathered."""
        if self._gathered and any(self._gathered):
            self._change(ops.APPLY)

    def save(self) -> bool:
        """Write what has been learned to flash. False if there was nothing new to write."""
        return self._changed and borrow("save", self)

    def reset(self) -> None:
        """Go back to what was deployed, in RAM and in flash."""
        borrow("reset", self)

    @property
    def steps(self) -> int:
        """How many samples it has learned since training."""
        return self._settle()

    @property
    def rate(self) -> float | None:
        """The plain rules' constant c."""
        return self._rate

    @rate.setter
    def rate(self, rate: float | None) -> None:
        from udelta.rates import rate_number

        number = 0 if rate is None else rate_number(rate)
        self._run(self._memory, ops.RATE, bytearray(struct.pack("<i", number)))
        self._rate = rate

    def _update(self, operation: int, wanted: Any) -> None:
        """One learning operation on the present input."""
        labels = self.labels
        if not labels:
            self._aim(wanted)
            self._change(operation)
        elif wanted in labels:
            self._change(operation + ops.ARGUMENT * labels.index(wanted))
        elif wanted in self._spellings:
            self._change(operation + ops.ARGUMENT * self._numbers[self._spellings.index(wanted)])
        else:
            from udelta.new_labels import update

            update(self, operation, wanted)

    def _aim(self, wanted: Any) -> None:
        if type(wanted) is float or type(wanted) is int:
            self._target[0] = wanted
            wanted = self._target
        result = self._run(self._memory, ops.TARGET, wanted)
        if result < 0:
            self._again(ops.TARGET, wanted, result)

    def _change(self, operation: int) -> None:
        self._changed = True
        udelta.live[self._folder] = self
        gathers = (operation & ops.CODE_MASK) in (ops.GATHER, ops.APPLY)
        self._run(self._memory, operation, self._gathered if gathers else None)
        if self._autosave_ms:
            self._autosave()

    def _autosave(self) -> None:
        # A negative age means that the clock has wrapped, after days.
        now = time.ticks_ms()
        if self._changed and not 0 <= time.ticks_diff(now, self._saved_at) < self._autosave_ms:
            self._saved_at = now
            try:
                self.save()
            except OSError as error:  # a full flash must not stop a control loop
                print("udelta: autosave failed:", error)

    def _settle(self) -> int:
        """Undo what a Ctrl-C left unfinished, and give the count of steps."""
        if self._guard:
            self._guard.mend()
        steps, classes = struct.unpack_from("<ii", self._state)
        if classes:
            del self.labels[classes:]
        return steps
