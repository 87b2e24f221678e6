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

_QUEUED_VALUES = 256  # in the rows that wait to be sent; beyond that, rows are left out
_PAUSE_FACTOR = 12  # so are those that come within this many times the cost of noting one
_LONGEST_PAUSE_US = 8000
_SCORE_US = 50_000  # between two looks at the recent score
_NAN = float("nan")
_QUEUED_LESSONS = 32
_MOST_SKIPPED = 0xFFFF


def watch(folder: str, more: list[Any], details: list[str]) -> Iterator[Any]:
    """Send a row for each prediction, without end.

    A row is uint32 `ticks_us`, a uint16 count of the predictions left out before it, the reading
    as float32 (NaN if it was a recording), the answer, and as float32 each of the `details` and
    the recent score. The answer is its float32 values, or its uint16 place among the choices.
    """
    model = own_model(folder)
    inputs, values = model._inputs, len(model._values or ())
    form = "<IH%df%s%df" % (inputs, "%df" % values if values else "H", len(details) + 1)
    most = _QUEUED_VALUES // (inputs + values + len(details)) + 1
    rows: list[list[Any]] = []
    skipped, began, pause_us = 0, time.ticks_us(), 0

    def seen(reading: Any, answer: Any, _: bool) -> None:
        """Inside the program's own call, so this keeps only what cannot wait."""
        nonlocal skipped, began, pause_us
        now = time.ticks_us()
        if len(rows) >= most or 0 <= time.ticks_diff(now, began) < pause_us:
            skipped += skipped < _MOST_SKIPPED
            return
        try:
            row = [now, skipped, _kept(reading), answer]
            for name in details:
                row.append(getattr(model, name))
            rows.append(row)
        except MemoryError:  # never the program's trouble
            return
        skipped = 0
        began = now
        pause_us = min(_PAUSE_FACTOR * time.ticks_diff(time.ticks_us(), now), _LONGEST_PAUSE_US)

    yield b""
    untap = tap(model, seen)
    try:
        recent, scored = None, -1
        while True:
            if not rows:
                yield None
                continue
            ticks, left_out, reading, answer, *found = rows.pop(0)
            if answer is None:
                answer = [_NAN] * values or NO_CHOICE
            elif not values:
                answer = (model.labels or more).index(answer)
            if not 0 <= time.ticks_diff(ticks, scored) < _SCORE_US or scored < 0:
                recent, scored = detail(model, "recent_score"), ticks
                yield b""
            reading = _as_row(reading)
            fields = [ticks & TICKS_MASK, left_out]
            fields.extend(reading if reading and len(reading) == inputs else [_NAN] * inputs)
            fields.extend(_as_row(answer))
            found.append(recent)
            fields.extend([_NAN if value is None else value for value in found])
            yield struct.pack(form, *fields)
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
                readings.append(_kept(reading))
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


def _kept(reading: Any) -> Any:
    """A copy of one that the program may fill again."""
    if type(reading) in (list, array, bytearray):
        return reading[:]
    return list(reading) if type(reading) is memoryview else reading


def _as_row(value: Any) -> Any:
    return (value,) if isinstance(value, (int, float)) else value
