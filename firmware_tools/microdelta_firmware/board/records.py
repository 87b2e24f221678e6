"""Reading what a board has stored of a model: what is deployed, and what it has learned."""

import errno
import io
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any

from microdelta_firmware.errors import MicrodeltaError
from udelta.layout import DEPLOYED, SAVED
from udelta.saved import find_saved
from udelta.slots import Slots

RECORD_FILES = (f"{DEPLOYED}.0", f"{DEPLOYED}.1")

Files = Mapping[str, bytes]  # some of a model folder's files, by name
Record = dict[str, Any]


@dataclass(frozen=True)
class Saved:
    """What a board has learned."""

    state: bytes
    labels: tuple[int | str, ...]  # the deployed ones, then those added on the board
    pending: bytes  # updates gathered and not yet applied; empty if there are none
    damaged: bool  # the other slot was not intact


def record_slots(files: Files) -> Slots:
    """From the RECORD_FILES that are there."""
    return _checked(Slots, DEPLOYED, _opener(files))


def read_record(files: Files) -> Record | None:
    """What is deployed; None if neither file is intact."""
    record: Record | None = record_slots(files).header
    return record


def read_slot(content: bytes) -> tuple[Any, bytes] | None:
    """The header and the body of one of a record's two files; None if it is not intact."""
    slots = record_slots({RECORD_FILES[0]: content})
    return None if slots.header is None else (slots.header, content[slots.offset :][: slots.size])


def saved_files(record: Record) -> tuple[str, str]:
    """The names of the two files that may hold what this model has learned."""
    return f"{SAVED}{record['model']}.0", f"{SAVED}{record['model']}.1"


def read_saved(record: Record, files: Files) -> Saved | None:
    """The state that the board would load from these `saved_files`; None for the deployed one."""
    slots = _checked(find_saved, "", record, _opener(files))
    if slots.header is None:
        return None
    body = files[slots.path][slots.offset : slots.offset + slots.size]
    split = record["state_bytes"]
    labels = (*record["labels"], *slots.header["labels"])
    return Saved(body[:split], labels, body[split:], slots.damaged)


def _opener(files: Files) -> Callable[[str, str], io.BytesIO]:
    def open_file(name: str, mode: str) -> io.BytesIO:
        if name not in files:
            raise OSError(errno.ENOENT, name)
        return io.BytesIO(files[name])

    return open_file


def _checked(read: Callable[..., Slots], *arguments: object) -> Slots:
    try:
        return read(*arguments)
    except ValueError as error:
        raise MicrodeltaError(str(error)) from None
