"""The link's command that times a model's calls."""

import gc
import time
from array import array
from collections.abc import Generator
from typing import Any

from udelta.link_rows import held

_TIMED_US = 100_000
_MOST_CALLS = 20_000
_SHORT_PASS_US = 5000  # the clock's own cost shows in a pass under this, so the next is longer
_MOST_SAMPLES = 128


def time_calls(
    method: str, code: str, size: int, lessons: list[Any], least: int
) -> Generator[Any, None, Any]:
    """Microseconds per call, without the loop's own time. A reading follows for each lesson.

    A lesson of None is not passed. With no `code`, readings come as float32 and become lists;
    with no `size`, they are None. At `least` so many calls are made.
    """
    samples = []
    for wanted in lessons:
        row = bytearray(size)
        yield row
        reading = array(code, row) if code else list(array("f", row))
        samples.append((reading if size else None, wanted))
    call = getattr(held[0], method)
    spent = calls = 0
    gc.collect()
    while calls < least or (spent < _TIMED_US and calls < _MOST_CALLS):
        took = _pass(call, samples) - _pass(None, samples)
        spent, calls = spent + took, calls + len(samples)
        if took < _SHORT_PASS_US and len(samples) < _MOST_SAMPLES:
            samples = samples * 2
        yield b""
    return spent / calls


def _pass(call: Any, samples: list[Any]) -> int:
    start = time.ticks_us()
    if not call:
        for _reading, _wanted in samples:
            pass
    elif samples[0][1] is None:
        for reading, _ in samples:
            call(reading)
    else:
        for reading, wanted in samples:
            call(reading, wanted)
    return time.ticks_diff(time.ticks_us(), start)
