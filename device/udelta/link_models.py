"""The link's commands that run a model, as a user's program would."""

import gc
import struct
import sys
from array import array
from collections.abc import Iterator
from typing import Any

from udelta.link_frames import MAX_PAYLOAD

_ANY_RAM, _DEFAULT_RAM = 2, 4096  # ESP-IDF's MALLOC_CAP_32BIT and MALLOC_CAP_DEFAULT

_model: Any = None


def _free_heap() -> int:
    gc.collect()
    if sys.platform != "esp32":
        return gc.mem_free()
    # There mem_free() counts one piece of the system's heap, and code may come from any.
    areas: Any = __import__("esp32").idf_heap_info
    counted = max(area[2] for area in areas(_DEFAULT_RAM))
    return gc.mem_free() - counted + sum(area[1] for area in areas(_ANY_RAM))


def load_model(name: str) -> int:
    """Returns the heap that this took."""
    global _model
    _model = None
    disown()
    free = _free_heap()
    _model = __import__("udelta").load(name)
    getattr(gc, "threshold", int)(-1)  # from here on, collect as seldom as a program would
    return free - _free_heap()


def disown() -> None:
    """What the host has taught and not saved is not to be rescued as a program's would be."""
    live = getattr(sys.modules.get("udelta"), "live", {})
    for folder in live:
        live[folder] = None


def loaded() -> Any:
    return _model


def describe() -> dict[str, Any]:
    return {"backend": _model.backend, "labels": _model.labels, "steps": _model.steps}


def read_state() -> Iterator[bytes]:
    state = _model._state
    for start in range(0, len(state), MAX_PAYLOAD):
        yield bytes(state[start : start + MAX_PAYLOAD])


def report(model: Any, answer: Any, form: str, choices: list[Any], details: list[str]) -> bytes:
    """A prediction as the host reads it: the answer, then each attribute in `details` as float32.

    The answer is its place in `choices`, of array type `form`; or, if that is "f", its values.
    """
    # Not from `answer`: some ports' floats have only 30 bits.
    packed = bytes(model._values) if form == "f" else struct.pack(form, choices.index(answer))
    for name in details:
        packed += struct.pack("f", getattr(model, name))
    return packed


def run_rows(
    count: int,
    code: str,
    size: int,
    form: str,
    more: list[Any],
    details: list[str],
    every: int,
    lesson_bytes: int,
) -> Iterator[Any]:
    """Predict and `report` each row, and learn the last of each `every` (0: none).

    A row is `size` bytes of array type `code` or, if `size` is 0, a uint32 size and then that many.
    One to learn is followed by its answer, if the model takes one, in the form of a reported one.
    The choices are the model's labels, then `more`.
    """
    model = _model
    choices = (model.labels or []) + more
    head, row, lesson = bytearray(4), bytearray(size), bytearray(lesson_bytes)
    for number in range(1, count + 1):
        if not size:
            yield head
            row = bytearray(int.from_bytes(head, "little"))
        yield row
        reading = array(code, row)
        yield report(model, model.predict(reading), form, choices, details)
        if not every or number % every:
            continue
        yield lesson
        if not lesson:
            model.learn(reading)
        elif form == "f":
            model.learn(reading, array(form, lesson))
        else:
            model.learn(reading, choices[int.from_bytes(lesson, "little")])
