"""Saving a piece at a time, between the turns of a program's loop."""

import struct
import time
from collections.abc import Generator, Iterator
from typing import Any

import udelta
from udelta import saving
from udelta.checksum import SELF_CHECKED, crc32
from udelta.layout import SAVED
from udelta.link_files import PIECE_BYTES, read_slowly
from udelta.link_frames import IDLE_MS
from udelta.slots import prefix

_SEQUENCE_AT = 8  # in a slot's file

unsaved: list[Any] = []  # models; the first one's save may be under way


class Saver:
    """saving.py hands it autosaves, and has it `pause` before writing for itself."""

    wake: Any  # polling.py's, so that `step` is called

    def __init__(self) -> None:
        self.steps: Any = None
        self.stepped_at = time.ticks_ms()

    def offer(self, model: Any) -> bool:
        """False if the program has given up polling, and so must save by itself."""
        if not unsaved:
            self.stepped_at = time.ticks_ms()
        if model not in unsaved:
            unsaved.append(model)
        self.wake()
        return 0 <= time.ticks_diff(time.ticks_ms(), self.stepped_at) < IDLE_MS

    def pause(self) -> None:
        """The save that is under way will start again."""
        steps, self.steps = self.steps, None
        if steps:
            steps.close()

    def step(self) -> None:
        self.stepped_at = time.ticks_ms()
        udelta.writing = True  # type: ignore[attr-defined]
        try:
            self.steps = self.steps or _save_steps(unsaved[0])
            next(self.steps)
        except BaseException as error:
            self.steps = None
            unsaved.pop(0)
            if not isinstance(error, StopIteration):
                raise
        finally:
            udelta.writing = False  # type: ignore[attr-defined]

    def save(self, model: Any) -> Iterator[bytes]:
        """All that the model has learned by now."""
        self.pause()
        self.offer(model)
        while model in unsaved:
            self.step()
            yield b""


saver = Saver()


def slot_paths(learned: Any) -> Generator[bytes, None, Any]:
    """Returns (sequence number, path) for both saved states, the older first; 0 if not intact."""
    found = []
    for slot in (".0", ".1"):
        path = learned.folder + SAVED + learned.record["model"] + slot
        found.append(((yield from _sequence(path)), path))
    return sorted(found)


def _sequence(path: str) -> Generator[bytes, None, Any]:
    yield b""
    try:
        if (yield from read_slowly(path, None)) == SELF_CHECKED:
            with open(path, "rb") as file:
                yield b""
                return struct.unpack_from("<I", file.read(_SEQUENCE_AT + 4), _SEQUENCE_AT)[0]
    except OSError:
        pass
    return 0


def _save_steps(model: Any) -> Iterator[bytes]:
    learned = model._learned
    if learned.changes[0] == learned.saved_changes:
        return
    slots: Any = yield from slot_paths(learned)
    spare, sequence = slots[0][1], slots[1][0] + 1
    changes, state, gathered = saving.snapshot(model, bytes)
    yield b""
    header, body = saving.contents(model, state, gathered)
    pieces, crc = [prefix(sequence, header, body), header] + body, 0
    yield b""
    with saving.open_slot(spare, sum(len(piece) for piece in pieces) + 4) as file:
        for piece in pieces:
            for start in range(0, len(piece), PIECE_BYTES // 2):
                yield b""
                part = piece[start : start + PIECE_BYTES // 2]
                crc = crc32(part, crc)
                file.write(part)
        file.write(struct.pack("<I", crc))
        yield b""
    if (yield from _sequence(spare)) != sequence:
        raise OSError("The save did not read back. Is the flash full?")
    learned.saved_changes, learned.saved_at = changes, time.ticks_ms()
