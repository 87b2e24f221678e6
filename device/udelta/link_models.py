"""The link's commands that run a model, as a user's program would."""

import gc
import struct
import sys
from array import array
from collections.abc import Iterator
from typing import Any

from udelta.link_frames import MAX_PAYLOAD

_ONE = 16384  # in Q14

_model: Any = None


def _free_heap() -> int:
    gc.collect()
    return gc.mem_free()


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


def run_rows(
    count: int, code: str, size: int, form: str, every: int, new: list[Any]
) -> Iterator[Any]:
    """Predict each row, and learn the last of each `every` (0: none).

    A row is `size` bytes of array type `code` or, if `size` is 0, a uint32 size and then that many.
    One to learn is followed by float32 targets, or its place in the labels and the `new` ones,
    in as many bytes as the answer's class.
    The answer is float32 outputs, or what `form` packs: the class, and perhaps its Q14 confidence.
    """
    model, labels = _model, _model.labels
    lessons = labels + new if labels else []
    head, row = bytearray(4), bytearray(size)
    lesson = bytearray(struct.calcsize(form[:2]) if labels else 4 * len(model._values))
    for number in range(1, count + 1):
        if not size:
            yield head
            row = bytearray(int.from_bytes(head, "little"))
        yield row
        reading = array(code, row)
        answer = model.predict(reading)
        if not labels:
            yield bytes(model._values)  # not `answer`: some ports' floats have only 30 bits
        elif len(form) == 2:
            yield struct.pack(form, labels.index(answer))
        else:
            yield struct.pack(form, labels.index(answer), int(model.confidence * _ONE))
        if every and number % every == 0:
            yield lesson
            wanted = lessons[int.from_bytes(lesson, "little")] if labels else array("f", lesson)
            model.learn(reading, wanted)
