"""The host's work on the models of a running program.

Rows are run on a copy, so the program's last reading, confidence and window are left alone. What
the copy has become, taught or newly deployed, then reaches the program's own model in one step.
"""

import json
import struct
import sys
import time
from collections.abc import Callable, Generator, Iterator
from typing import Any

from micropython import schedule

import udelta
from udelta import ops, saving
from udelta.layout import content_name, damaged
from udelta.link_files import read_slowly
from udelta.link_frames import LIVE_PAYLOAD
from udelta.link_rows import describe, held
from udelta.live_saving import saver, slot_paths, unsaved
from udelta.loading import assemble, blank, check_contract, kernel_of, later, start_parts
from udelta.model import packed

_SPARE_HEAP = 6144  # bytes that are left for the program, while a copy is held
_FROM_THE_COPY = (
    "backend",
    "_identity",
    "_code_room",
    "_memory",
    "_buffers",
    "_run",
    "_lock",
    "_quick",
    "_learned",
    "_state",
)

staged: dict[str, Any] = {}  # what the copy was made of


def own_model(folder: str) -> Any:
    return udelta.live.get(udelta.FOLDER + folder + "/")


def describe_own(folder: str) -> dict[str, Any] | None:
    """None if the program has not loaded this model."""
    model = own_model(folder)
    if model is None:
        return None
    gathers = hasattr(type(model), "apply") and model._learned.gathered is not None
    plain = gathers or model._rate is not None
    return dict(describe(model), identity=model._identity, again=model._again, plain=plain)


def read_learned(folder: str) -> Iterator[bytes]:
    """What a save would hold now: a line of JSON, its header, and then its body."""
    model = own_model(folder)
    _, state, gathered = saving.snapshot(model, bytes)
    yield b""
    header, body = saving.contents(model, state, gathered)
    yield header + b"\n"
    for piece in body:
        for start in range(0, len(piece), LIVE_PAYLOAD):
            yield piece[start : start + LIVE_PAYLOAD]


def release() -> None:
    held[0] = None
    staged.clear()


def make_copy(folder: str, size: int, source: str) -> Iterator[Any]:
    """`source` is where its state comes from: the program's "own", "saved" or the "start"."""
    release()
    own, path = own_model(folder), udelta.FOLDER + folder + "/"
    record: Any = yield from _record(size)
    memory = bytearray(record["memory"])
    yield b""
    bytearray(_SPARE_HEAP + record["state_bytes"])  # a MemoryError here, and not in the program
    if "image" in record:
        yield from _fill(path, record, "image", memoryview(memory)[record["image_offset"] :])
    kernel = kernel_of(path, record)
    yield b""
    copy = blank(record)
    yield b""
    for _ in assemble(copy, path, record, memory, kernel):
        yield b""
    if source == "saved":
        saving.restore(copy)
    elif source == "own":
        staged["changes"], state, _ = saving.snapshot(own, bytes)
        labels = own.labels and own.labels[: struct.unpack_from(ops.STATE_COUNTS, state)[1]]
        yield b""
        saving.adopt(copy, state, labels or [])
    elif record["state_bytes"]:
        yield from _fill(path, record, "start", copy._state)
    yield b""
    copy._ask(ops.PREPARE, None)
    held[0] = copy
    staged.update(own=own, record=record)


def make_lasting(folder: str, size: int, source: str) -> Iterator[Any]:
    """A copy that the program will keep, and that must therefore not be strewn over the heap."""
    for item in make_copy(folder, size, source):
        yield item
        packed(list)  # a collection, if one is due, as a step of its own
        yield b""


def share(folder: str) -> None:
    """In place of a copy, for a program that is learning too: each lesson reaches it at once."""
    record = staged["record"]
    release()
    held[0] = later(own_model(folder), record, True)


def commit() -> Iterator[bytes]:
    """Give the program what the copy has learned. Returns False if it has learned meanwhile."""
    own, copy = staged["own"], held[0]

    def adopt() -> bool:
        if own._learned.changes[0] != staged["changes"]:
            return False
        saving.adopt(own, copy._state, copy.labels or [])
        return True

    return (yield from _between_calls(adopt))


def save_model(folder: str | None = None) -> Iterator[bytes]:
    """The program's model, or the copy."""
    model = own_model(folder) if folder else held[0]
    if hasattr(type(model), "save"):
        yield from saver.save(model)


def reset_model(folder: str) -> Iterator[bytes]:
    model = own_model(folder)
    learned = model._learned
    start = memoryview(bytearray(len(learned.state)))
    yield from _fill(learned.folder, learned.record, "start", start)
    learned.saved_at = time.ticks_ms()  # puts an autosave off
    slots: Any = yield from slot_paths(learned)

    def restart() -> None:
        saver.pause()
        for _, path in slots:  # the older first, or a cut would bring it back
            saving.remove(path)
        saving.restart(model, start)

    yield from _between_calls(restart)


def swap(old_kernel: str) -> Iterator[bytes]:
    """Make the program's own object, and each call of it that it has kept, run the copy's model.

    Returns the steps that the old one had learned.
    """
    own, copy, record = staged["own"], held[0], staged["record"]
    steps, setting_up = describe(own)["steps"], start_parts(own, record)
    before, taken = dict(own.__dict__), copy.__dict__
    yield b""
    closures = [name for name in before if name[0] != "_" and callable(before[name])]
    closures = [name for name in closures if hasattr(type(own), name)]

    def become(_: None, __: None) -> None:
        labels = own.labels and own.labels[:]
        try:
            own._quick = False
            own._bind()
            for name in closures:
                delattr(own, name)
            for name in _FROM_THE_COPY:
                if name in taken:
                    setattr(own, name, taken[name])
            own._alone = copy._alone
            if labels:  # the program may hold this list, too
                own.labels[:] = copy.labels
                record["labels"] = own.labels
            for _part in type(own).__bases__:
                next(setting_up)
            if own._rate is not None:
                own.rate = own._rate
        except BaseException:
            for name, value in before.items():
                setattr(own, name, value)
            if labels:
                own.labels[:] = labels
            raise
        finally:
            own._bind()
        if own in unsaved:
            saver.pause()

    yield from _between_calls(lambda: own._alone(become)(None, None))
    yield b""
    for _ in setting_up:  # the closures, which only make it quicker
        pass
    if old_kernel != record["kernel"]:
        sys.modules.pop(old_kernel[:-4], None)
    release()
    return steps


def _record(size: int) -> Generator[Any, None, Any]:
    """Returns a model's record. It comes as a line for each item, since parsing it is slow."""
    lines, record = bytearray(size), {}
    yield lines
    for line in bytes(lines).split(b"\n"):
        yield b""
        key, value = json.loads(line)
        record[key] = value
    check_contract(record)
    return record


def _fill(folder: str, record: dict[str, Any], role: str, into: Any) -> Iterator[bytes]:
    crc: Any = yield from read_slowly(folder + record[role], into)
    if content_name(role, crc) != record[role]:
        raise damaged(folder + record[role])


def _between_calls(work: Callable[[], Any]) -> Iterator[bytes]:
    """Returns what `work` does. It runs as a soft timer's callback would, so none can strike."""
    outcome: list[Any] = []
    once = [work]  # the scheduler's queue keeps `run`, and with it all that `run` still holds

    def run(_: None) -> None:
        try:
            outcome.append(once.pop()())
        except BaseException as error:
            outcome.append(error)

    yield b""
    schedule(run, None)
    while not outcome:
        yield b""
    if isinstance(outcome[0], BaseException):
        raise outcome[0]
    return outcome[0]
