"""A model's state between RAM and flash. This code is dropped once it has run."""

import json
import os
import time
from typing import Any

from udelta import ops
from udelta.layout import read_checked
from udelta.saved import find_saved
from udelta.slots import NO_SUCH_FILE, encode


def save(model: Any) -> bool:
    """Write over the older slot, so that the newer one outlasts a power cut."""
    model._settle()
    record = model._record
    added = model.labels[record["classes"] :] if model.labels else []
    header = json.dumps({"model": record["model"], "labels": added}).encode()
    body = [model._state]
    if model._gathered and any(model._gathered):
        body.append(model._gathered)
    slots = find_saved(model._folder, record)
    _write(slots.spare, encode(slots.sequence + 1, header, body))
    if find_saved(model._folder, record).sequence != slots.sequence + 1:
        raise OSError("The save did not read back. Is the flash full, or a timer learning?")
    model._changed = False
    model._saved_at = time.ticks_ms()
    return True


def _write(path: str, pieces: list[Any]) -> None:
    """In place if the size is the same: FAT then leaves its table, which all files share, alone."""
    try:
        fits = os.stat(path)[6] == sum(len(piece) for piece in pieces)
    except OSError:
        fits = False
    with open(path, "r+b" if fits else "wb") as file:
        for piece in pieces:
            file.write(piece)


def restore(model: Any) -> None:
    """Fill a model with its newest intact saved state, or else with the deployed one."""
    model._changed, model._saved_at, model._gathered = False, time.ticks_ms(), None
    model._spellings, model._numbers = [], []
    record = model._record
    slots = find_saved(model._folder, record)
    if slots.damaged:
        print(
            "udelta: a saved state of %r is damaged or incomplete; using %s."
            % (record["name"], "the last good one" if slots.header else "what was deployed")
        )
    if slots.header:
        with open(slots.path, "rb") as file:
            file.seek(slots.offset)
            file.readinto(model._state)
            if slots.size > len(model._state):
                model._gathered = bytearray(record["gather_bytes"])
                file.readinto(model._gathered)
        if model.labels:
            model.labels.extend(slots.header["labels"])
    else:
        read_checked(model._folder, record, "start", model._state)
    model._run(model._memory, ops.PREPARE, None)


def reset(model: Any) -> None:
    read_checked(model._folder, model._record, "start")  # before anything is given up
    model._settle()
    model._changed = True
    slots = find_saved(model._folder, model._record)
    for path in (slots.spare, slots.path):  # the older first, or a cut would bring it back
        try:
            os.remove(path)
        except OSError as error:
            if error.args[0] != NO_SUCH_FILE:
                raise
    try:
        _restart(model)
    except KeyboardInterrupt:
        _restart(model)
        raise


def _restart(model: Any) -> None:
    model._settle()
    restore(model)
    model._settle()
