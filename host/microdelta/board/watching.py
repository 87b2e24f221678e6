"""Following a running program's own predictions: to watch them, or to teach it their answer."""

import time
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np

from microdelta.board.remote import Own, Remote
from microdelta.board.rows import AnswerForm
from microdelta.board.stored import Stored
from microdelta.model import Model, Progress
from microdelta.tasks.base import Task
from microdelta_firmware.board.link.port import Lost
from microdelta_firmware.errors import MicrodeltaError
from udelta.link_frames import NO_CHOICE, TICKS_MASK

TEACH_SECONDS = 60  # that `teach` waits for each reading
_NORMAL = ("normal", "ok", "0", "false", "none")
_YES_OR_NO = ("familiar",)
_REST_SECONDS = 0.01  # after a reply with nothing in it


@dataclass(frozen=True)
class Seen:
    """One prediction of a running program."""

    seconds: float  # since the first, by the board's clock
    reading: tuple[float | str, ...]  # for a window, its latest; NaN if it was a recording
    answer: Any  # as the program got it
    details: dict[str, Any]  # such as confidence; None where the board has none
    skipped: int  # predictions just before this one that were left out, to spare the program

    @property
    def confidence(self) -> float | None:
        return self.details.get("confidence")


def followed(remote: Remote, name: str) -> tuple[Stored, Own, Model]:
    """The model that the program runs: its files, its state of learning, and it as deployed."""
    if not remote.session.live:
        raise not_live()
    stored = remote.find(name)
    own = remote.in_use(stored.record)
    if own is None:
        raise MicrodeltaError(
            f"The board's program has not loaded {name!r} as it is now deployed. Check the name; "
            "or have main.py call udelta.load with it, and reset the board."
        )
    return stored, own, Model.from_bytes(stored.model_file)


def not_live() -> MicrodeltaError:
    return MicrodeltaError(
        "This needs a running program that calls udelta.poll(), and none answers. Add that line "
        "to the loop in main.py, and start the program, as --start does."
    )


class Watch:
    """An iterator of `Seen`. `model` is the one deployed, for its names."""

    def __init__(self, remote: Remote, name: str, rows: int | None, seconds: float | None) -> None:
        self._remote, self._name = remote, name
        self._stored, _, self.model = remote.session.attempt(lambda: followed(remote, name))
        self.details = (*self.model.task.DETAILS, "recent_score")
        self._left = np.inf if rows is None else rows
        self._deadline = time.monotonic() + (np.inf if seconds is None else seconds)
        self._rows: Iterator[Seen] | None = None
        self._ticks: int | None = None
        self._us = self._call = 0

    def __iter__(self) -> Iterator[Seen]:
        return self

    def __next__(self) -> Seen:
        seen = self._remote.session.attempt(self._next) if self._left > 0 else None
        if seen is None:
            raise StopIteration
        self._left -= 1
        if not self._left or time.monotonic() > self._deadline:
            self._left = 0
            self._remote.session.attempt(self._remote.unload)  # which takes the tap off
        return seen

    def _next(self) -> Seen | None:
        session = self._remote.session
        while time.monotonic() < self._deadline:
            if self._rows is None or session.calls != self._call:
                self._rows = self._stream()
            rows, self._rows = self._rows, None  # so it starts again if the board is lost
            seen = next(rows, None)
            if seen:
                self._rows, self._call = rows, session.calls
                return seen
        self._left = 0
        self._remote.unload()
        return None

    def _stream(self) -> Iterator[Seen]:
        """It ends at the deadline, or when the program has learned a label that we do not know."""
        own = self._remote.in_use(self._stored.record)
        if own is None:
            raise not_live()
        form = AnswerForm.of(self.model, own.labels)
        choices, inputs = form.task.choices, len(self.model.inputs)
        layout: list[Any] = [("ticks", "<u4"), ("skipped", "<u2"), ("reading", "<f4", (inputs,))]
        layout += [("answer", "<u2" if choices else form.dtype)]
        row = np.dtype([*layout, ("details", "<f4", (len(self.details),))])
        rest = b""
        for piece in self._remote.session.stream(
            "watch", self._stored.folder, form.more, self.details[:-1]
        ):
            count = len(rest := rest + piece) // row.itemsize
            for each in np.frombuffer(rest, row, count):
                if choices and len(choices) <= each["answer"] < NO_CHOICE:
                    return
                yield self._seen(each, choices)
            rest = rest[count * row.itemsize :]
            if time.monotonic() > self._deadline:
                return
            if not piece:
                time.sleep(_REST_SECONDS)

    def _seen(self, row: Any, choices: tuple[Any, ...]) -> Seen:
        ticks = int(row["ticks"])
        self._us += 0 if self._ticks is None else (ticks - self._ticks) & TICKS_MASK
        self._ticks = ticks
        if choices:
            answer = None if row["answer"] == NO_CHOICE else choices[row["answer"]]
        else:
            values = _decimals(row["answer"])
            answer = None if np.isnan(values[0]) else values[0] if len(values) == 1 else values
        details = {
            name: None if np.isnan(value) else bool(value) if name in _YES_OR_NO else value
            for name, value in zip(self.details, row["details"].tolist(), strict=True)
        }
        reading = self.model.conventions.worded(self.model.inputs, _decimals(row["reading"]))
        return Seen(self._us / 1e6, reading, answer, details, int(row["skipped"]))


def _decimals(values: Any) -> list[float]:
    """The shortest that give the same float32."""
    return [float(str(value)) for value in values]


class Teaching:
    """If the board is lost, how much it has learned is not known, so this does not start again."""

    def __init__(
        self,
        remote: Remote,
        name: str,
        answer: Any,
        count: int,
        seconds: float,
        progress: Progress | None,
    ) -> None:
        if not isinstance(count, int | np.integer) or count < 1:
            raise MicrodeltaError(f"count cannot be {count!r:.40}. Give a whole number from 1.")
        self._remote, self._name, self._answer = remote, name, answer
        self._count, self._seconds, self._progress = int(count), seconds, progress
        self._done = 0

    def run(self) -> int:
        """Returns the steps that the model has learned in all."""
        remote = self._remote
        stored, own, model = followed(remote, self._name)
        model.check_can_learn(1)
        known = AnswerForm.of(model, own.labels).task
        lessons, labels = known.lessons(self._y(known), 1, slice(None))
        form = AnswerForm.of(model, own.labels, (labels or ())[len(own.labels or ()) :])
        lesson = form.lessons(lessons)
        if form.more and own.labels:  # a new label imports code, which must not split the heap
            remote.ask("collect")
        try:
            if self._done < self._count:
                self._follow(stored, form, b"" if lesson is None else lesson.tobytes())
        except Lost as error:
            raise MicrodeltaError(
                f"The board was lost ({error}) after {self._done:,} readings or more were taught. "
                "See `microdelta status` before you teach it again."
            ) from error
        remote.save_own(stored)
        if self._done < self._count:
            raise MicrodeltaError(
                f"The program made no prediction with {self._name!r} in {self._seconds:g} s, after "
                f"{self._done:,} that were learned and saved. Check that it calls predict or push."
            )
        return (remote.in_use(stored.record) or own).steps

    def _y(self, task: Task) -> Any:
        """A y of one row. Numbers may come as typed: 21.5, or 1,2 for two targets."""
        if not task.TAKES_ANSWERS:
            if str(self._answer).lower() not in _NORMAL:
                raise MicrodeltaError(
                    f"{self._name!r} learns only what is normal, so the answer is `normal`, and "
                    f"not {self._answer!r:.40}."
                )
            return None
        if task.choices or not isinstance(self._answer, str):
            return [self._answer]
        try:
            return [[float(number) for number in self._answer.split(",")]]
        except ValueError:
            raise MicrodeltaError(
                f"{self._name!r} predicts {', '.join(task.targets)}, so the answer is a number for "
                f"each, between commas, and not {self._answer!r:.40}."
            ) from None

    def _follow(self, stored: Stored, form: AnswerForm, lesson: bytes) -> None:
        command = ("teach", stored.folder, self._count, form.code, form.more, len(lesson))
        deadline = time.monotonic() + self._seconds
        for piece in self._remote.session.stream(*command, data=lesson):
            self._done += len(piece)
            if self._progress:
                self._progress(self._done, self._count)
            if piece:
                deadline = time.monotonic() + self._seconds
            elif time.monotonic() > deadline:
                return
            else:
                time.sleep(_REST_SECONDS)
