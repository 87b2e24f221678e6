"""The model that is loaded on the board, and the running of rows through it."""

import json
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from microdelta.board.rows import AnswerForm, Rows
from microdelta.board.stored import Stored, damaged
from microdelta.data import Label
from microdelta.model import Model, Progress
from microdelta_firmware.board.link.calls import SILENCE_SECONDS, CallError
from microdelta_firmware.board.link.flash import Flash
from microdelta_firmware.board.link.session import Session
from microdelta_firmware.board.records import Record, saved_files
from microdelta_firmware.errors import MicrodeltaError
from udelta.layout import SAVED, model_folder
from udelta.slots import encode

# The longest that one call may take for each byte of a model's memory: learning with replay, in
# bytecode, on a slow board.
_SECONDS_PER_BYTE = 3e-4


@dataclass(frozen=True)
class Loaded:
    """What the board says of a model that it has loaded."""

    backend: str
    labels: list[Label] | None
    steps: int
    recent_score: float | None


@dataclass(frozen=True)
class Own(Loaded):
    """Of one that a running program has loaded."""

    identity: str
    again: bool  # the program has loaded it more than once
    plain: bool  # it has given it a rate, or has accumulated


@dataclass(frozen=True)
class Replies:
    answers: NDArray[Any]  # as `Model.predict` gives them
    details: dict[str, NDArray[Any]]  # those that were asked for, as float32


class Remote:
    def __init__(self, session: Session) -> None:
        self.session = session
        self.flash = Flash(session)
        self._open: Stored | None = None  # the model whose RAM is as its files say
        self._old_file = b""  # its model file, if its state has an earlier version's layout
        self._seconds = SILENCE_SECONDS

    def find(self, name: str) -> Stored:
        stored = Stored.named(self.flash, name, self.session.notify)
        if stored.deployed is None and any(file.startswith(SAVED) for file in stored.sizes):
            raise damaged(name)
        if stored.deployed is None:
            raise self.missing(name)
        return stored

    def missing(self, name: str) -> MicrodeltaError:
        names = ", ".join(repr(stored.name) for stored in self.every()) or "no models"
        return MicrodeltaError(
            f"The board has no model {name!r}; it has {names}. Run `microdelta deploy`, or check "
            "the name: a model is named after its file."
        )

    def every(self) -> list[Stored]:
        return list(Stored.every(self.flash, self.session.notify))

    def open(self, model: Model, name: str | None) -> Stored:
        """Have the board load `model`, if that is what was deployed or what it has become."""
        stored = self._open if self.session.loaded else None
        if stored is None or name not in (None, stored.name) or not stored.is_of(model):
            stored = self._match(model, name)
            self.load(stored.record)
            self._open, self._old_file = stored, stored.model_file if stored.is_old else b""
        return stored

    def _match(self, model: Model, name: str | None) -> Stored:
        candidates = self.every() if name is None else [self.find(name)]
        found = [stored for stored in candidates if stored.is_of(model)]
        if not found:
            wanted = _as_it_answers(model)
            found = [each for each in candidates if _as_it_answers(self.pull(each)) == wanted]
        if len(found) == 1:
            return found[0]
        if found:
            names = ", ".join(repr(stored.name) for stored in found)
            raise MicrodeltaError(f"The board has this model as {names}. Choose one with `name`.")
        subject = "No model on the board is" if name is None else f"The board's {name!r} is not"
        raise MicrodeltaError(
            f"{subject} the model given. Send this one with `microdelta deploy`, or fetch the "
            "board's with `microdelta pull`."
        )

    def own(self, name: str) -> Own | None:
        """The running program's model of this name, even if that is an earlier one."""
        found = self.session.live and self.ask("own", model_folder(name))
        return Own(**found) if found else None

    def in_use(self, record: Record) -> Own | None:
        """The running program's model, if it is this one."""
        own = self.own(record["name"])
        return own if own and own.identity == record["model"] else None

    def pull(self, stored: Stored) -> Model:
        """With all that it has learned, whether or not a running program has saved that."""
        if not (stored.record["state_bytes"] and self.in_use(stored.record)):
            return stored.pull()
        header, _, body = self.session.call("learned", stored.folder).partition(b"\n")
        return stored.pull({saved_files(stored.record)[0]: b"".join(encode(1, header, [body]))})

    def save_own(self, stored: Stored) -> None:
        """Bring the files up to date with what a running program has learned."""
        if stored.deployed and self.own(stored.name):
            self.ask("save", stored.folder)

    def load(self, record: Record) -> int:
        """Load as `udelta.load` does, and return the heap that this took.

        Beside a running program this makes a copy of the program's model, and returns 0.
        """
        self._seconds = SILENCE_SECONDS + record["memory"] * _SECONDS_PER_BYTE
        if self.session.live:
            self.copy(record)
            return 0
        # The hole that a large model leaves is soon too small to hold it again.
        large = record["memory"] > self.session.facts.free_heap // 8
        if self.session.loaded and (large or self.session.loaded != record["kernel"]):
            self.session.refresh()
        self._open, self.session.loaded = None, record["kernel"]
        return int(self.ask("load", record["name"]))

    def copy(self, record: Record, lasting: bool = False) -> None:
        """Build a model beside a running program; a `lasting` one is to take its model's place."""
        folder, source = model_folder(record["name"]), "start"
        if record["state_bytes"] and self.in_use(record):
            source = "own"
        elif "pending" in record or self.flash.sizes(folder).keys() & saved_files(record):
            source = "saved"
        items = (json.dumps(item, ensure_ascii=False) for item in record.items())
        lines = "\n".join(items).encode()
        try:
            self.ask("lasting" if lasting else "copy", folder, len(lines), source, data=lines)
        except CallError as error:
            if str(error).startswith("MemoryError"):
                self.session.need_stop("RAM is too short for this beside the running program.")
            raise

    def unload(self) -> None:
        """Due before a model's files change."""
        self._open = None
        if self.session.live:
            self.ask("release")
        elif self.session.loaded:
            self.session.refresh()

    def ask(self, *command: object, data: bytes = b"") -> Any:
        return self.session.ask(*command, data=data, seconds=self._seconds)

    def describe(self) -> Loaded:
        return Loaded(**self.ask("describe"))

    def twin(self, model: Model) -> Model:
        """`model`, in the state in which the board has it in RAM."""
        if not model.network.learns:
            return model
        state, labels = self.session.call("state"), self.describe().labels
        if self._old_file:
            return Model.from_board(self._old_file, state, labels)
        return model.with_state(state, labels)

    def run(
        self,
        model: Model,
        rows: Rows,
        *,
        details: Sequence[str] = (),
        every: int = 0,
        lessons: NDArray[Any] | None = None,
        new_labels: Sequence[Label] = (),
        progress: Progress | None = None,
    ) -> Replies:
        """Predict each row, and learn the last of each `every`. `lessons` are their answers.

        `details` are attributes of the board's model, to be read after each prediction.
        """
        form = AnswerForm.of(model, self.describe().labels, new_labels)
        reply = np.dtype([("answer", form.dtype), *((name, "<f4") for name in details)])

        def advance(received: int) -> None:
            if progress:
                progress(received // reply.itemsize, len(rows))

        if every:
            self._open = None  # its RAM will differ from its files
        command = ("rows", len(rows), rows.code, rows.size, form.code, form.more, details, every)
        output = self.session.call(
            *command,
            form.lesson_bytes,
            data=rows.pack(every, form.lessons(lessons)),
            progress=advance,
            seconds=self._seconds,
        )
        replies = np.frombuffer(output, reply)
        answers = form.task.answers(replies["answer"].copy())
        return Replies(answers, {name: replies[name] for name in details})


def _as_it_answers(model: Model) -> bytes:
    """Its file, without the updates that are only gathered: they change no answer yet."""
    return replace(model, pending=b"").to_bytes(floats=False)
