"""A model as files for a board (see udelta/layout.py)."""

import hashlib
import json
from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any
from zlib import crc32

from microdelta_firmware.board.records import Files, Record, record_slots
from microdelta_firmware.errors import MicrodeltaError
from udelta import ops
from udelta.layout import content_name, model_folder
from udelta.slots import encode
from udelta.undo import needs_undo

if TYPE_CHECKING:
    from microdelta_firmware.compiler.build import Kernel
    from microdelta_firmware.model.network import Network

MAX_NAME = 255  # characters

# Heap as measured on an emulated Pico: for a frozen model, and one that learns.
_RUNTIME_HEAP = (8300, 11_500)
_PASSING_HEAP = (16_000, 20_000)  # while it loads or saves, gaps between objects included

# By the tag of a front end or a head: the files of udelta that it adds to a model on a board.
_PARTS = {
    "row": (),
    "window": ("stream",),
    "lags": ("lagged",),
    "classes": ("classes",),
    "quantities": ("quantities",),
    "one_class": ("one_class",),
}
_LEARNING_PARTS = {
    "classes": ("classes_lessons",),
    "quantities": ("quantities_lessons",),
    "one_class": ("one_class_lessons",),
}


@dataclass(frozen=True)
class Bundle:
    """A model's folder. `files` may arrive in any order; the record, written last, switches."""

    files: dict[str, bytes]  # named by content, so one that is there and intact need not be sent
    record: Record
    firmware: tuple[str, tuple[int, ...]] = ("", ())  # its platform and version, where known

    @property
    def undo_bytes(self) -> int:
        return int(self.record["state_bytes"]) * needs_undo(self.record["backend"], *self.firmware)

    @property
    def folder(self) -> str:
        return model_folder(self.record["name"])

    @property
    def held_bytes(self) -> int:
        """About how much heap the loaded model keeps, with its code and the runtime."""
        record, state = self.record, self.record["state_bytes"]
        kernel = len(self.files[record["kernel"]])
        return int(_RUNTIME_HEAP[state > 0] + kernel + record["memory"] + self.undo_bytes)

    @property
    def ram_bytes(self) -> int:
        """The free heap that loading and saving need."""
        return self.held_bytes + _PASSING_HEAP[bool(self.record["state_bytes"])]

    def record_file(self, present: Files) -> tuple[str, bytes]:
        """The name and bytes of the file that switches over, given the RECORD_FILES now there."""
        slots = record_slots(present)
        header = json.dumps(self.record, ensure_ascii=False, separators=(",", ":"))
        return slots.spare, b"".join(encode(slots.sequence + 1, header.encode()))

    def saved_file(self, state: bytes, labels: Sequence[int | str] | None, pending: bytes) -> bytes:
        """What a board would have saved, had this model learned so much there."""
        added = list(labels or ())[self.record["classes"] :]
        header = json.dumps({"model": self.record["model"], "labels": added}, ensure_ascii=False)
        return b"".join(encode(1, header.encode(), [state, pending]))


@dataclass(frozen=True)
class Start:
    """Where a model starts on a board, and goes back to when it is reset."""

    labels: Sequence[int | str] | None
    state: bytes
    pending: bytes  # updates gathered and not yet applied


def make_bundle(
    name: str,
    network: "Network",
    kernel: "Kernel",
    start: Start,
    model_file: bytes,
    value_names: Sequence[str] = (),
    words: Sequence[tuple[int, Sequence[str]]] = (),
) -> Bundle:
    """`model_file` is kept for `pull`.

    `value_names` are those of the first layer's inputs, for a head that tells of them.
    `words` are the place of each text column in a reading, and its values.
    """
    check_name(name)
    labels, state = start.labels, start.state
    contents = {
        "kernel": kernel.module,
        "fallback": kernel.fallback,
        "image": kernel.image,
        "start": state,
        "pending": start.pending,
        "file": model_file,
    }
    names = {role: content_name(role, crc32(data)) for role, data in contents.items() if data}
    record = {
        "name": name,
        **saving_record(network, labels, state, model_file),
        "contract": ops.CONTRACT,
        "parts": ["words"] * bool(words) + _parts(network),
        "backend": kernel.backend,
        "inputs": len(network.front.reading),
        "window": network.window.length if network.window else 0,
        "hop": network.window.hop if network.window else 0,
        "piece": network.window.piece if network.window else 0,
        "features": network.window.features if network.window else 0,
        "memory": kernel.memory_bytes,
        "image_offset": kernel.image_offset,
        "state_offset": kernel.state_offset,
        **_score_record(network),
        **names,
        **({"words": list(words)} if words else {}),
        **({"chip": kernel.target.name} if kernel.target.by_chip else {}),
        **({"names": list(value_names)} if network.head.NAMES_INPUTS else {}),
    }
    return Bundle({names[role]: data for role, data in contents.items() if data}, record)


def _score_record(network: "Network") -> Record:
    """Where a state counts its scored lessons, where it has its score, and the unit of that."""
    from microdelta_firmware.model.state import state_layout

    unit = network.rule.score_unit(network)
    fields: Any = state_layout(network).fields
    return {"score": [fields["scored"][1], fields["score"][1], unit]} if unit else {}


def saving_record(
    network: "Network", labels: Sequence[int | str] | None, state: bytes, model_file: bytes
) -> Record:
    """The part of a record by which saved states are found and checked."""
    return {
        "model": identity(model_file, state),
        "labels": list(labels or ()),
        "classes": len(labels or ()),
        "outputs": network.head.outputs + network.spare_outputs,
        "state_bytes": len(state),
        "gather_bytes": network.rule.gather_bytes(network),
    }


def identity(model_file: bytes, state: bytes) -> str:
    """The same for every target, so that what was learned outlives a change of backend."""
    return hashlib.sha256(model_file + state).hexdigest()[:16]


def _parts(network: "Network") -> list[str]:
    """The files of udelta whose classes make this model's; an earlier one overrides a later."""
    parts = [*_PARTS[network.front.TAG], *_PARTS[network.head.TAG]]
    return [*parts, *_LEARNING_PARTS[network.head.TAG], "learner"] if network.learns else parts


def check_name(name: str) -> None:
    """Any text will do as a model's name, if it is not empty or very long."""
    if not isinstance(name, str):
        raise MicrodeltaError(f"Give the model's name as a string, not {name!r:.40}.")
    if not 0 < len(name) <= MAX_NAME or name != name.encode(errors="replace").decode():
        raise MicrodeltaError(f"A model's name must be 1 to {MAX_NAME} characters of valid text.")
