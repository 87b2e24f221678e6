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
        count = 0 if reading is None else self._store(reading)
        if not self._run(self._memory, ops.WINDOW + ops.ARGUMENT * count, None):
            raise ValueError("There is no window or gesture yet. Push more readings first.")

    def _store(self, recording: Any) -> int:
        """Give the kernel the readings that reference.window.thin keeps, and say how many."""
        if not isinstance(recording, _SEQUENCES):
            raise TypeError("A recording must be a list of readings, or an array of their values.")
        channels, total = self._inputs, len(recording)
        flat = total and _is_number(recording[0])
        if flat:
            if total % channels:
                raise ValueError("%d values are not readings of %d each." % (total, channels))
            total //= channels
        needed = self.window if self.hop else 2
        if total < needed:
            raise ValueError(
                "A recording needs %d readings, not %d. Or use push." % (needed, total)
            )
        index = total - needed if self.hop else 0
        step = 1 if self.hop else (total - 1) // self.window + 1
        run, memory, row = self._run, self._memory, self._row
        operation = ops.PUSH
        while index < total:
            if flat:
                for channel in range(channels):
                    row[channel] = recording[index * channels + channel]
            else:
                row = recording[index]
            operation += ops.ARGUMENT
            result = run(memory, operation, row)
            if result < 0:
                self._push_again(operation, row, result)
            index += step
        return operation // ops.ARGUMENT

    def _push_again(self, operation: int, reading: Any, refusal: int) -> int:
        if self._inputs == 1 and _is_number(reading):  # as an ADC gives it: no allocation
            self._row[0] = reading
            reading, refusal = self._row, self._run(self._memory, operation, self._row)
        return self._again(operation, reading, refusal) if refusal < 0 else refusal


def _is_number(value: Any) -> bool:
    return type(value) is int or type(value) is float
