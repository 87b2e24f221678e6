"""A model's state between RAM and flash. Unless a model autosaves, this code is soon dropped."""

import json
import os
import struct
import time
from typing import Any

import udelta
from udelta import ops
from udelta.layout import STAT_SIZE, read_checked
from udelta.saved import find_saved
from udelta.slots import NO_SUCH_FILE, encode


def autosave(model: Any) -> None:
    learned = model._learned
    if learned.changes[0] != learned.saved_changes and not getattr(udelta, "writing", False):
        learned.saved_at = time.ticks_ms()
        saver = getattr(udelta, "saver", None)  # see live_saving.py
        try:
            if not (saver and saver.offer(model)):
                save(model)
        except (OSError, MemoryError) as error:  # a full flash must not stop a control loop
            print("udelta: autosave failed:", error)


def save(model: Any) -> bool:
    """Write over the older slot, so that the newer one outlasts a power cut."""
    _claim_flash()
    try:
        learned = model._learned
        slots = find_saved(learned.folder, learned.record)
        # A copy takes RAM, so it is made only if a timer or a thread learns during the first try.
        for form in (memoryview, bytes):
            changes, state, gathered = snapshot(model, form)
            _write(slots.spare, encode(slots.sequence + 1, *contents(model, state, gathered)))
            if form is bytes or changes == learned.changes[0]:
                break
        if find_saved(learned.folder, learned.record).sequence != slots.sequence + 1:
            raise OSError("The save did not read back. Is the flash full?")
        learned.saved_changes, learned.saved_at = changes, time.ticks_ms()
        return True
    finally:
        udelta.writing = False  # type: ignore[attr-defined]


def _claim_flash() -> None:
    """A timer can strike in the middle of a write, and file systems do not expect that."""
    busy, udelta.writing = getattr(udelta, "writing", False), True  # type: ignore[attr-defined]
    if busy:
        raise OSError("Another call is saving just now. Save again later.")
    if saver := getattr(udelta, "saver", None):
        saver.pause()


def snapshot(model: Any, form: Any) -> tuple[int, Any, Any]:
    """(count of changes, state, gathered updates) at one moment, each buffer as a `form`."""
    learned = model._learned
    forms: Any = {type(None): lambda _: b"", bytearray: lambda gathered: gathered}

    def take(form: Any, _: None) -> tuple[int, Any, Any]:
        model._call(ops.NOTHING, None)  # undoes what a Ctrl-C left unfinished
        gathered = forms[type(learned.gathered)](learned.gathered)
        return learned.changes[0], form(learned.state), form(gathered)

    return model._alone(take)(form, None)


def contents(model: Any, state: Any, gathered: Any) -> tuple[bytes, list[Any]]:
    record = model._learned.record
    classes = struct.unpack_from(ops.STATE_COUNTS, state)[1]
    added = model.labels[record["classes"] : classes] if classes else []
    header = json.dumps({"model": record["model"], "labels": added}).encode()
    return header, [state, gathered] if any(gathered) else [state]


def _write(path: str, pieces: list[Any]) -> None:
    with open_slot(path, sum(len(piece) for piece in pieces)) as file:
        for piece in pieces:
            file.write(piece)


def open_slot(path: str, size: int) -> Any:
    """In place if the size is the same: FAT then leaves its table, which all files share, alone."""
    try:
        fits = os.stat(path)[STAT_SIZE] == size
    except OSError:
        fits = False
    return open(path, "r+b" if fits else "wb")


def restore(model: Any) -> None:
    """Fill a model that is not yet in use with its newest intact saved state, or the deployed."""
    learned = model._learned
    slots = find_saved(learned.folder, learned.record)
    if slots.damaged:
        print(
            "udelta: a saved state of %r is damaged or incomplete; using %s."
            % (learned.record["name"], "the last good one" if slots.header else "what was deployed")
        )
    if not slots.header:
        read_checked(learned.folder, learned.record, "start", learned.state)
        learned.gathered = _deployed_updates(learned)
        return
    with open(slots.path, "rb") as file:
        file.seek(slots.offset)
        file.readinto(learned.state)
        if slots.size > len(learned.state):
            learned.gathered = bytearray(learned.record["gather_bytes"])
            file.readinto(learned.gathered)
    if model.labels:
        model.labels.extend(slots.header["labels"])
        learned.numbers.update(numbered(model.labels))


def _deployed_updates(learned: Any) -> bytearray | None:
    """Those that the model's file had gathered and not applied."""
    if "pending" not in learned.record:
        return None
    gathered = bytearray(learned.record["gather_bytes"])
    read_checked(learned.folder, learned.record, "pending", memoryview(gathered))
    return gathered


def reset(model: Any) -> None:
    learned = model._learned
    read_checked(learned.folder, learned.record, "start")  # before anything is given up
    try:
        start = memoryview(bytearray(len(learned.state)))
    except MemoryError:
        start = learned.state  # and a timer that predicts meanwhile finds it half read
    _claim_flash()
    try:
        slots = find_saved(learned.folder, learned.record)
        learned.saved_changes = -1
        for path in (slots.spare, slots.path):  # the older first, or a cut would bring it back
            remove(path)
        try:
            _restart(model, start)
        except KeyboardInterrupt:
            _restart(model, start)
            raise
    finally:
        udelta.writing = False  # type: ignore[attr-defined]


def remove(path: str) -> None:
    try:
        os.remove(path)
    except OSError as error:
        if error.args[0] != NO_SUCH_FILE:
            raise


def _restart(model: Any, start: memoryview) -> None:
    model._counts()
    read_checked(model._learned.folder, model._learned.record, "start", start)
    restart(model, start)


def restart(model: Any, start: memoryview) -> None:
    learned = model._learned
    learned.gathered = _deployed_updates(learned)
    learned.saved_changes = adopt(model, start, (model.labels or [])[: learned.record["classes"]])


def adopt(model: Any, state: Any, labels: list[Any]) -> int:
    """Give a model this state and its labels, in one step. Returns its count of changes then."""
    learned, own_labels, numbers = model._learned, model.labels or [], numbered(labels)

    def take_on(_: None, __: None) -> int:
        model._call(ops.NOTHING, None)
        learned.numbers.clear()
        learned.numbers.update(numbers)
        own_labels[:] = labels
        learned.state[:] = state
        model._change(ops.PREPARE)
        return learned.changes[0]

    return model._alone(take_on)(None, None)


def numbered(labels: Any) -> dict[Any, int]:
    return {label: number for number, label in enumerate(labels or ())}
