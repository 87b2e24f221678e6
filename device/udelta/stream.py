"""A model whose input is a window of readings."""

from array import array
from collections.abc import Callable
from typing import Any

from udelta import ops
from udelta.model import Model

_SEQUENCES = (list, tuple, array, bytearray, memoryview)


class Stream(Model):
    """Where other models take a reading, this takes a recording, or None for the current window.

    A recording is a list of readings, or their values in one flat list or array.
    """

    def __init__(
        self, record: dict[str, Any], run: Callable[[bytearray, int, Any], int], memory: bytearray
    ) -> None:
        Model.__init__(self, record, run, memory)
        self.window = record["window"]
        self.hop = record["hop"]
        self._row: list[Any] = [0] * self._inputs

    def push(self, reading: Any) -> Any:
        """Take the next reading. Gives a prediction at each hop or gesture's end, else None."""
        result = self._run(self._memory, ops.PUSH, reading)
        if result < 0:
            result = self._push_again(ops.PUSH, reading, result)
        return self._answer(self._run(self._memory, ops.INFER, None)) if result else None

    def predict(self, reading: Any = None) -> Any:
        """As `Model.predict`. The current window gives None at rest, and before there is one."""
        if reading is not None:
            self._read(reading)
        elif self._run(self._memory, ops.WINDOW, None) != ops.READY:
            return None
        return self._answer(self._run(self._memory, ops.INFER, None))

    def _read(self, reading: Any) -> None:
        if reading is None:
            if not self._run(self._memory, ops.WINDOW, None):
                raise ValueError("There is no window or gesture yet. Push more readings first.")
            return
        if not isinstance(reading, _SEQUENCES):
            raise TypeError("A recording must be a list of readings, or an array of their values.")
        total = len(reading)
        flat = total > 0 and _is_number(reading[0])
        if flat:
            if total % self._inputs:
                raise ValueError("%d values are not readings of %d each." % (total, self._inputs))
            total //= self._inputs
        needed = self.window if self.hop else 2
        if total < needed:
            raise ValueError("A recording needs %d readings, not %d." % (needed, total))
        # Machine code takes an array in one call. All else goes a reading at a time.
        if not flat or self._run(self._memory, ops.READ + ops.ARGUMENT * total, reading) < 0:
            self._store(reading, total, flat)

    def _store(self, recording: Any, total: int, flat: bool) -> None:
        """Give the kernel the readings that reference.window.thin keeps."""
        index = total - self.window if self.hop else 0
        step = 1 if self.hop else (total - 1) // self.window + 1
        run = self._run
        memory = self._memory
        row = self._row
        operation = ops.PUSH
        while index < total:
            if flat:
                for channel in range(len(row)):
                    row[channel] = recording[index * len(row) + channel]
            else:
                row = recording[index]
            operation += ops.ARGUMENT
            result = run(memory, operation, row)
            if result < 0:
                self._push_again(operation, row, result)
            index += step
        run(memory, operation - ops.PUSH + ops.WINDOW, None)

    def _push_again(self, operation: int, reading: Any, refusal: int) -> int:
        if self._inputs == 1 and _is_number(reading):  # as an ADC gives it: no allocation
            self._row[0] = reading
            reading = self._row
            refusal = self._run(self._memory, operation, reading)
        return self._again(operation, reading, refusal) if refusal < 0 else refusal


def _is_number(value: Any) -> bool:
    return type(value) is int or type(value) is float
