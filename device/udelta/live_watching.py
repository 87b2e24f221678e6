"""The commands that follow a running program's own predictions."""

import struct
import time
from array import array
from collections.abc import Iterator
from typing import Any

from udelta.link_frames import NO_CHOICE, TICKS_MASK
from udelta.link_rows import detail, taught
from udelta.live_models import own_model
from udelta.taps import tap

_QUEUED_BYTES = 1024  # of rows that wait to be sent; while it is full, rows are left out
_QUEUED_LESSONS = 32
_MOST_SKIPPED = 0xFFFF


def watch(folder: str, more: list[Any], details: list[str]) -> Iterator[Any]:
    """Send a row for each prediction, without end.

    A row is uint32 `ticks_us`, a uint16 count of the predictions left out before it, the reading
    as float32 (NaN if it was a recording), the answer, and each of the `details` as float32. The
    answer is its float32 values, or its uint16 place in the labels followed by `more`.
    """
    model = own_model(folder)
    values = len(model._values or ())
    form = "<IH%df%s%df" % (model._inputs, "%df" % values if values else "H", len(details))
    most = _QUEUED_BYTES // struct.calcsize(form) + 1
    unknown, no_values = (float("nan"),) * model._inputs, (float("nan"),) * values
    rows: list[bytes] = []
    skipped = [0]

    def seen(reading: Any, answer: Any, _: bool) -> None:
        try:
            if len(rows) < most:
                fields = [time.ticks_us() & TICKS_MASK, skipped[0]]
                fields.extend(_one_reading(reading, model._inputs) or unknown)
                if answer is None:
                    fields.extend(no_values or (NO_CHOICE,))
                elif values:
                    fields.extend(answer if values > 1 else (answer,))
                else:
                    fields.append((model.labels or more).index(answer))
                for name in details:
                    value = detail(model, name)
                    fields.append(unknown[0] if value is None else value)
                rows.append(struct.pack(form, *fields))
                skipped[0] = -1
        except (MemoryError, TypeError):  # never the program's trouble
            pass
        skipped[0] = min(skipped[0] + 1, _MOST_SKIPPED)

    untap = tap(model, seen)
    try:
        while True:
            yield rows.pop(0) if rows else None
    finally:
        untap()


def teach(folder: str, count: int, form: str, more: list[Any], size: int) -> Iterator[Any]:
    """Learn the next `count` readings as the answer that follows, and send a byte for each."""
    model, lesson = own_model(folder), bytearray(size)
    yield lesson
    wanted = taught(lesson, form, (model.labels or []) + more)
    readings: list[Any] = []
    has_history = hasattr(type(model), "observe")

    def seen(reading: Any, _: Any, current: bool) -> None:
        try:
            if current:
                readings[:] = [None]  # the window as it is when its turn comes
                return
            if has_history:  # only the row just predicted can be taught without adding one
                readings.clear()
            if len(readings) < _QUEUED_LESSONS:
                kept = isinstance(reading, (list, array, bytearray))  # which the program may reuse
                readings.append(reading[:] if kept else list(reading))
        except MemoryError:
            pass

    untap = tap(model, seen)
    try:
        for _ in range(count):
            while not readings:
                yield None
            model.learn(readings.pop(0), *wanted)
            yield b"."
    finally:
        untap()


def _one_reading(reading: Any, inputs: int) -> Any:
    if isinstance(reading, (int, float)):
        return (reading,)
    return reading if reading is not None and len(reading) == inputs else None
