"""What the host can ask of a board: to move files, and to run a model as a user's program would.

A command returns what JSON can hold, or is a generator (see link.py).
"""

import gc
import io
import os
import struct
import sys
import time
from array import array
from collections.abc import Iterator
from typing import Any

from udelta.checksum import file_crc32

try:
    import deflate
except ImportError:  # before 1.21
    deflate = None  # type: ignore[assignment]

_FOLDER = 0x4000
_NO_SUCH_FILE = 2  # ENOENT
_CHUNK = 240
_TIMED_US = 100_000

_file: Any = None
_model: Any = None


def _list(folder: str) -> dict[str, int]:
    """Each entry's size; -1 for a folder."""
    try:
        names = os.listdir(folder)
    except OSError as error:
        if error.args[0] != _NO_SUCH_FILE:
            raise
        return {}
    found = ((name, os.stat(folder + "/" + name)) for name in names)
    return {name: -1 if stat[0] & _FOLDER else stat[6] for name, stat in found}


def _checksums(folder: str) -> Iterator[bytes]:
    found = {}
    for name, size in _list(folder).items():
        if size >= 0:
            with open(folder + "/" + name, "rb") as file:
                found[name] = file_crc32(file, size)
            yield b""  # lets the link feed a watchdog
    return found  # type: ignore[return-value]


def _read(path: str) -> Iterator[bytes]:
    with open(path, "rb") as file:
        while chunk := file.read(_CHUNK):
            yield chunk


def _create(path: str) -> bool:
    """Returns whether the file's pieces may come deflated."""
    global _file
    _file = open(path, "wb")  # noqa: SIM115
    return deflate is not None


def _write(count: int, window_bits: int) -> Iterator[bytearray]:
    """Flash is touched only after the last byte, when the host has gone quiet."""
    data = bytearray(count)
    yield data
    if window_bits:
        inflated: Any = deflate.DeflateIO(io.BytesIO(data), deflate.RAW, window_bits)
        while chunk := inflated.read(512):
            _file.write(chunk)
    else:
        _file.write(data)


def _finish(path: str, size: int, crc: int, target: str) -> None:
    """Give the new file its name, if it reads back as it was sent."""
    _file.close()
    with open(path, "rb") as file:
        if file_crc32(file, size + 1) != crc:
            raise OSError("the flash gave back other bytes than were written")
    _rename(path, target)


def _rename(old: str, new: str) -> None:
    os.rename(old, new)
    if hasattr(os, "sync"):
        os.sync()


def _free_heap() -> int:
    gc.collect()
    return gc.mem_free()


def _load(name: str) -> int:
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


def _describe() -> dict[str, Any]:
    return {"backend": _model.backend, "labels": _model.labels, "steps": _model.steps}


def _state() -> Iterator[bytes]:
    state = _model._state
    for start in range(0, len(state), _CHUNK):
        yield bytes(state[start : start + _CHUNK])


def _rows(count: int, code: str, size: int, form: str, every: int, new: list[Any]) -> Iterator[Any]:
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
            yield struct.pack(form, labels.index(answer), int(model.confidence * 16384))
        if every and number % every == 0:
            yield lesson
            wanted = lessons[int.from_bytes(lesson, "little")] if labels else array("f", lesson)
            model.learn(reading, wanted)


def _time(method: str, code: str, size: int, lessons: list[Any], least: int) -> Iterator[Any]:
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
    call = getattr(_model, method)
    spent = calls = 0
    gc.collect()
    while calls < least or (spent < _TIMED_US and calls < 20_000):
        took = _pass(call, samples) - _pass(None, samples)
        spent, calls = spent + took, calls + len(samples)
        if took < _TIMED_US // 20 and len(samples) < 128:
            samples = samples * 2
        yield b""
    return spent / calls  # type: ignore[return-value]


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


COMMANDS: dict[str, Any] = {
    "list": _list,
    "checksums": _checksums,
    "read": _read,
    "create": _create,
    "write": _write,
    "finish": _finish,
    "rename": _rename,
    "mkdir": os.mkdir,
    "rmdir": os.rmdir,
    "remove": os.remove,
    "load": _load,
    "describe": _describe,
    "state": _state,
    "rows": _rows,
    "time": _time,
    "save": lambda: _model.save(),
}
