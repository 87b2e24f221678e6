"""A model as C for the user's own firmware, and what that firmware has learned as a model."""

import os
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TypeVar

import numpy as np

from microdelta.data import Label
from microdelta.export import missing_values
from microdelta.files import write_atomically
from microdelta.storage.contents import Contents
from microdelta_firmware.board.bundle import check_name, identity
from microdelta_firmware.board.records import read_slot
from microdelta_firmware.compiler.c.files import MARK, c_files, c_name
from microdelta_firmware.errors import MicrodeltaError
from udelta.labels import find_label

M = TypeVar("M", bound=Contents)


@dataclass(frozen=True)
class CExport:
    """What was written."""

    name: str  # with which every identifier starts
    header: Path
    source: Path
    ram_bytes: int
    constant_bytes: int  # in flash, beside the code


def export_c(model: Contents, folder: str | os.PathLike[str], name: str) -> CExport:
    """Write NAME.h and NAME.c. They hold all that the model has learned."""
    check_name(name)
    folder, name = Path(folder), c_name(name)
    texts = {"inputs": model.inputs, "values": model.value_names}
    if model.labels is None:
        texts["targets"] = model.targets
    else:
        outputs = model.network.head.outputs + model.network.spare_outputs
        texts["labels"] = tuple(map(str, _named(model.labels, outputs, ())))
    files = c_files(
        name, model.network, model.state, _identity(model), missing_values(model), texts
    )
    header, source = folder / f"{name}.h", folder / f"{name}.c"
    try:
        for path in (header, source):
            if path.is_file() and MARK.encode() not in path.read_bytes()[:200]:
                raise MicrodeltaError(
                    f"{path} is not from an export, and is never overwritten. Choose another "
                    "folder or --name."
                )
        folder.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise MicrodeltaError(
            f"Cannot write in {folder}: {error.strerror}. Choose another folder."
        ) from error
    write_atomically(header, files.header.encode())
    write_atomically(source, files.source.encode())
    return CExport(name, header, source, files.ram_bytes, files.constant_bytes)


def restore(model: M, saved: bytes, labels: Sequence[Label] = ()) -> M:
    """`model` with the state that NAME_save wrote: its bytes, or those as hexadecimal text.

    `labels` name the classes that the firmware has added, in order.
    """
    with suppress(ValueError):
        saved = bytes.fromhex(saved.decode("ascii"))
    found = read_slot(saved)
    if found is None:
        raise MicrodeltaError(
            "This is not a saved state, or it is damaged or cut short. Give the bytes that the "
            "export's save function wrote, as they are or in hexadecimal."
        )
    header, state = found
    if not isinstance(header, dict) or header.get("model") != _identity(model):
        raise MicrodeltaError("Another model saved this state. Give the file that was exported.")
    known = model.labels
    if known is not None:
        classes = int(np.frombuffer(state[4:8] or bytes(4), "<i4")[0])  # after the count of steps
        outputs = model.network.head.outputs + model.network.spare_outputs
        known = _named(known, min(classes, outputs), labels)
    if len(known or ()) < len(model.labels or ()) + len(labels):
        raise MicrodeltaError(
            f"The state has fewer new classes than the {len(labels)} labels given."
        )
    return replace(model, state=state, labels=known, floats=None)


def _identity(model: Contents) -> str:
    return identity(model.to_bytes(floats=False), model.state)


def _named(known: Sequence[Label], count: int, given: Sequence[Label]) -> tuple[Label, ...]:
    """`count` labels: the known, those given, and for any further output "class N"."""
    labels = list(known)
    for number in range(len(known), count):
        place = number - len(known)
        name = given[place] if place < len(given) else f"class {number}"
        while place >= len(given) and find_label(labels, name)[0] < number:
            name = f"new {name}"
        try:
            found, label = find_label(labels, name)
        except ValueError as error:
            raise MicrodeltaError(str(error)) from None
        if found < number:
            raise MicrodeltaError(f"The model already has the label {label!r}. Choose another.")
        labels.append(label)
    return tuple(labels)
