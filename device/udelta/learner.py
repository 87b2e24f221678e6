"""A model that also learns."""

import struct
import time
from typing import Any

from udelta import ops
from udelta.model import Model, borrow

_SPELLINGS = 32  # remembered other spellings of labels


class Learner(Model):
    """`wanted` is a label or, for regression, a number or a row of numbers."""

    def _start(self, folder: str, record: dict[str, Any], guard: Any) -> None:
        """What `load` does after `__init__`, which a window model has to itself."""
        offset = record["state_offset"]
        self._state = memoryview(self._memory)[offset : offset + record["state_bytes"]]
        self._folder = folder
        self._record = record
        self._guard = guard
        self._gathered: bytearray | None = None
        self._changed = False  # since the last save. It is set before the change is made
        self._saved_at = time.ticks_ms()
        self._rate: float | None = None
        self._target: list[Any] = [0]
        self._spellings: list[Any] = []
        self._numbers: list[int] = []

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
        if self._gathered:
            self._change(ops.APPLY)

    def save(self) -> bool:
        """Write what has been learned to flash. False if there was nothing new to write."""
        return self._changed and borrow("saving", "save", self)

    def reset(self) -> None:
        """Go back to what was deployed, in RAM and in flash."""
        borrow("saving", "reset", self)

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
        number = 0 if rate is None else borrow("rates", "rate_number", rate)
        self._run(self._memory, ops.RATE + ops.ARGUMENT * number, None)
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
            self._update_unlisted(operation, wanted)

    def _aim(self, wanted: Any) -> None:
        if type(wanted) is float or type(wanted) is int:
            self._target[0] = wanted
            wanted = self._target
        result = self._run(self._memory, ops.TARGET, wanted)
        if result < 0:
            self._again(ops.TARGET, wanted, result)

    def _update_unlisted(self, operation: int, wanted: Any) -> None:
        """For a new label, or a new spelling of a known one."""
        from udelta.labels import find_label

        self._settle()
        number, label = find_label(self.labels, wanted)
        if number == self._record["outputs"]:
            raise ValueError(
                "No spare output is left for the new label %r. Check its spelling, "
                "or train again with a larger --spare-classes." % (label,)
            )
        try:
            if number == len(self.labels):
                self.labels.append(label)
            elif len(self._numbers) < _SPELLINGS:
                self._numbers.append(number)
                self._spellings.append(wanted)
            self._change(operation + ops.ARGUMENT * number)
        finally:
            self._settle()

    def _change(self, operation: int) -> None:
        self._changed = True
        gathers = operation % ops.ARGUMENT >= ops.GATHER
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
