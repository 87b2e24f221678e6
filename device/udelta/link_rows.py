"""The link's commands that run a model, as a user's program would."""

import struct
from array import array
from collections.abc import Iterator
from typing import Any

from udelta.link_frames import MAX_PAYLOAD

held: list[Any] = [None]  # the model that they run


def detail(model: Any, name: str) -> Any:
    """None if this kind of model lacks it. Asking the model itself would import its refusals."""
    return getattr(model, name) if hasattr(type(model), name) else None


def describe(model: Any = None) -> dict[str, Any]:
    model = model or held[0]
    return {
        "backend": model.backend,
        "labels": model.labels,
        "steps": detail(model, "steps") or 0,
        "recent_score": detail(model, "recent_score"),
    }


def read_state() -> Iterator[bytes]:
    state = held[0]._state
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


def taught(lesson: bytearray, form: str, choices: list[Any]) -> tuple[Any, ...]:
    """What `learn` takes after the reading, from an answer in the form of a reported one."""
    if not lesson:
        return ()
    return (array(form, lesson) if form == "f" else choices[int.from_bytes(lesson, "little")],)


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
    One to learn is followed by its answer, if the model takes one.
    The choices are the model's labels, then `more`.
    """
    model = held[0]
    if hasattr(type(model), "restart"):  # these rows do not follow those of an earlier call
        model.restart()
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
        model.learn(reading, *taught(lesson, form, choices))
        yield b""
