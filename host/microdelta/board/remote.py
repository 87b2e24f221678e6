"""The model that is loaded on the board, and the running of rows through it."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from microdelta.board.rows import Rows, as_type
from microdelta.board.stored import Stored, damaged
from microdelta.data import Label
from microdelta.model import Model, Progress
from microdelta_firmware.board.bundle import Record
from microdelta_firmware.board.link.calls import SILENCE_SECONDS
from microdelta_firmware.board.link.flash import Flash
from microdelta_firmware.board.link.session import Session
from microdelta_firmware.errors import MicrodeltaError
from udelta.layout import SAVED

# The longest that one call may take for each byte of a model's memory: learning with replay, in
# bytecode, on a slow board.
_SECONDS_PER_BYTE = 3e-4


@dataclass(frozen=True)
class Loaded:
    """What the board says of a model that it has loaded."""

    backend: str
    labels: list[Label] | None
    steps: int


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
            wanted = model.to_bytes(floats=False)
            found = [stored for stored in candidates if stored.pull().to_bytes() == wanted]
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

    def load(self, record: Record) -> int:
        """Load from flash, as `udelta.load` does. Returns the heap that this took."""
        # The hole that a large model leaves is soon too small to hold it again.
        large = record["memory"] > self.session.facts.free_heap // 8
        if self.session.loaded and (large or self.session.loaded != record["kernel"]):
            self.session.refresh()
        self._open, self.session.loaded = None, record["kernel"]
        self._seconds = SILENCE_SECONDS + record["memory"] * _SECONDS_PER_BYTE
        return int(self.ask("load", record["name"]))

    def unload(self) -> None:
        """Due before a model's files change."""
        self._open = None
        if self.session.loaded:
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
        known = self.describe().labels  # the board may have more than `model`
        task = replace(model.task, labels=tuple(known)) if known else model.task
        if new_labels:
            task = replace(task, labels=(*task.choices, *new_labels))
        code = "f" if not task.choices else "B" if len(task.choices) <= 256 else "H"
        answer = f"<{code}" if task.choices else f"({model.network.head.values},)<f4"
        reply = np.dtype([("answer", answer), *((name, "<f4") for name in details)])

        def advance(received: int) -> None:
            if progress:
                progress(received // reply.itemsize, len(rows))

        if every:
            self._open = None  # its RAM will differ from its files
        lesson_bytes = reply["answer"].itemsize * task.TAKES_ANSWERS
        taught = as_type(lessons, code) if lessons is not None and lesson_bytes else None
        more = task.choices[len(known or ()) :]
        command = ("rows", len(rows), rows.code, rows.size, code, more, details, every)
        output = self.session.call(
            *command,
            lesson_bytes,
            data=rows.pack(every, taught),
            progress=advance,
            seconds=self._seconds,
        )
        replies = np.frombuffer(output, reply)
        answers = task.answers(replies["answer"].copy())
        return Replies(answers, {name: replies[name] for name in details})
