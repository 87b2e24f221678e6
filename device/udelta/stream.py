"""The front end whose input is a window of readings."""

from array import array
from typing import Any

from udelta import ops
from udelta.model import Model

_ARRAYS = (array, bytearray, memoryview)
_SEQUENCES = (list, tuple) + _ARRAYS
_NUMBERS = (float, int)

# What a job makes of a kernel's 0, READY or AT_REST; a refusal counts from the end.
_REFUSALS = (ops.MISSING, ops.NOT_A_NUMBER, ops.WRONG_TYPE, ops.WRONG_LENGTH)
_ANY_WINDOW = (ops.NO_WINDOW, 0, 0) + _REFUSALS
_MOVING_WINDOW = (ops.NO_ANSWER, 0, ops.NO_ANSWER) + _REFUSALS


class Part(Model):
    """Where other models take a reading, this takes a recording, or None for the current window.

    A recording is a list of readings, or their values in one flat list or array.
    """

    _converts = _remembers = True

    def _start(self, record: dict[str, Any]) -> None:
        self.window = record["window"]
        self.hop = record["hop"]
        self._piece = record["piece"]
        self._features = record["features"]
        # The recording that `_store` has given the kernel, until another call takes its room.
        self._stored: Any = None
        self._reports = [0]  # counts the windows that closures have put in that room
        self._reports_then = 0
        self._kept = 0  # its readings
        self._row: list[Any] = [0] * self._inputs
        self._lone: list[Any] = [0]
        self._pushed = [None, self._lone]  # as it was given, and as a row of one
        self._buffers.append(self._lone)
        self._readers = (self._read_window, self._read_array, self._read_stored)
        self._report_if = (int, self._report)
        self._push = self._alone(self._push_and_infer)
        self._predict_now = self._alone(self._infer_if_moving)

    def push(self, reading: Any) -> Any:
        """Take the next reading. Gives a prediction at each hop or gesture's end, else None."""
        result = self._push(reading, None)
        if type(result) is int and result < 0:
            if result == ops.NO_ANSWER:
                return None
            return self.push(self._mended_row(reading, result))
        if self._autosave_ms:
            self._autosave()
        return self._answer(result)

    def predict(self, reading: Any = None) -> Any:
        """As `Model.predict`. The current window gives None at rest, and before there is one."""
        options = self._armed[0]
        if options and not options[0]:  # no autosave or watch follows: closures can serve
            if reading is None:
                return self._on_window(None)
            if type(reading) is array and len(reading) > self._inputs:
                return self._on_recording(reading, len(reading) // self._inputs)
        return Part._on_recording(self, reading, 0)

    def _on_recording(self, reading: Any, _: int = 0) -> Any:
        if reading is None:
            return self._finish(self._predict_now, None)
        return self._finish(self._predict, self._take(reading))

    _on_window = _on_recording

    def features(self, out: Any = None) -> Any:
        """Those of the last window that was predicted or learned. `out` spares an allocation."""
        if out is None:
            out = array("f", bytes(4 * self._features))
        result = self._ask(ops.FEATURES, out)
        if result < 0:
            from udelta.refusals import unfilled

            unfilled(self, ops.FEATURES, self._features, result)
        if not result:
            self._mended(None, ops.NO_WINDOW)
        return out

    def _push_and_infer(self, reading: Any, _: None) -> Any:
        self._pushed[0] = self._lone[0] = reading
        result = self._run(self._memory, ops.PUSH, self._pushed[type(reading) in _NUMBERS])
        return self._report_if[result == ops.READY](_MOVING_WINDOW[result])

    def _infer_if_moving(self, _: None, __: None) -> Any:
        self._stored = None
        result = self._run(self._memory, ops.WINDOW, None)
        return self._infer_if[result == ops.READY](_MOVING_WINDOW[result])

    def _report(self, _: int) -> Any:
        self._stored = None
        return self._infer_if[True](0)

    def _read(self, reading: Any) -> int:
        intact = (reading is self._stored) * (self._reports[0] == self._reports_then)
        reader = self._readers[(reading is not None) * (1 + intact)]
        self._stored = None
        return _ANY_WINDOW[reader(reading)]

    def _read_window(self, _: None) -> int:
        return self._run(self._memory, ops.WINDOW, None)

    def _read_array(self, values: Any) -> int:
        """Machine code takes an array in one call. A list whose room was taken is refused."""
        count = (len(values) // self._inputs) * isinstance(values, _ARRAYS)
        self._pushed[0] = values
        self._lone[0] = 0
        return self._run(self._memory, ops.READ + ops.ARGUMENT * count, self._pushed[count == 0])

    def _read_stored(self, _: Any) -> int:
        return self._run(self._memory, ops.WINDOW + ops.ARGUMENT * self._kept, None)

    def _take(self, recording: Any) -> Any:
        if recording is None:
            return None
        if not isinstance(recording, _SEQUENCES):
            raise TypeError("A recording must be a list of readings, or an array of their values.")
        needed = self.window if self.hop else 2
        total = self._count(recording)
        if total < needed:
            raise ValueError("A recording needs %d readings, not %d." % (needed, total))
        if not isinstance(recording, _ARRAYS):
            self._store(recording)
        return recording

    def _count(self, recording: Any) -> int:
        total = len(recording)
        if not total or type(recording[0]) not in _NUMBERS:
            return total
        if total % self._inputs:
            raise ValueError("%d values are not readings of %d each." % (total, self._inputs))
        return total // self._inputs

    def _store(self, recording: Any) -> None:
        """Give the kernel, one at a time, the readings that reference.window.thin keeps."""
        total = self._count(recording)
        flat = type(recording[0]) in _NUMBERS
        index = total - self.window if self.hop else 0
        piece = self._piece
        gap = 0  # readings left out after each piece
        if not self.hop and total > self.window:
            gap = (total - 1) // (self.window // piece) + 1 - piece
        self._stored = recording
        self._reports_then = self._reports[0]
        kept = 0
        row = self._row
        while index < total:
            if flat:
                for channel in range(len(row)):
                    row[channel] = recording[index * len(row) + channel]
            else:
                row = recording[index]
            kept += 1
            while result := self._ask(ops.PUSH + ops.ARGUMENT * kept, row):
                row = self._mended_row(row, result)
            if self._stored is not recording:
                self._stored = None  # this call may have spoiled the other's, too
                return
            index += 1 if kept % piece else 1 + gap
        self._kept = kept

    def _mended(self, reading: Any, refusal: int) -> Any:
        if refusal == ops.NO_WINDOW:
            raise ValueError("There is no window or gesture yet. Push more readings first.")
        if not isinstance(reading, _ARRAYS):
            return self._flattened(reading)
        self._store(reading)
        return reading

    def _flattened(self, recording: Any) -> Any:
        """A timer's call took its room, and would again. An array is read in one call."""
        if type(recording[0]) not in _NUMBERS:
            recording = [value for row in recording for value in self._checked(row)]
        return array("f", recording)

    def _checked(self, row: Any) -> Any:
        from udelta.refusals import as_list

        row = as_list("reading", row, self._inputs)
        return row if len(row) == self._inputs else self._mended_row(row, ops.WRONG_LENGTH)

    def _mended_row(self, row: Any, refusal: int) -> Any:
        return Model._mended(self, [row] if type(row) in _NUMBERS else row, refusal)
