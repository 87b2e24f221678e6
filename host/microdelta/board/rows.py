"""Readings and answers as they cross the line, in the smallest types that hold them exactly."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from microdelta.data import Label
from microdelta.model import Model
from microdelta.tasks.base import Task

# A board rounds each reading to float32 first, so "f" holds all that matters of any other.
_INTEGER_CODES = "BbHh"


@dataclass(frozen=True)
class Rows:
    """Checked samples, as `Feed.for_board` gives them."""

    x: NDArray[Any]  # (rows, inputs), or (rows,) of recordings
    code: str  # of array.array

    @classmethod
    def of(cls, model: Model, X: Any) -> Self:
        x = model.feed.for_board(X)
        codes = {smallest_code(part) for part in (x if x.ndim == 1 else [x])}
        limits = [limit for code in codes - {"f"} for limit in _limits(code)]
        if len(codes) == 1:
            return cls(x, codes.pop())
        return cls(x, "f" if "f" in codes else smallest_code(np.array(limits)))

    def __len__(self) -> int:
        return len(self.x)

    def take(self, rows: Any) -> Self:
        return replace(self, x=self.x[rows])

    @property
    def size(self) -> int:
        """The bytes of a row; 0 for recordings, which each give their own."""
        return 0 if self.x.ndim == 1 else self.x.shape[1] * np.dtype(self.code).itemsize

    def pack(self, every: int = 0, lessons: NDArray[Any] | None = None) -> bytes:
        """What the board's `rows` command reads. `lessons` has a row for each one to learn."""
        if self.size and not every:
            return as_type(self.x, self.code).tobytes()
        if self.size:
            packed = [row.tobytes() for row in as_type(self.x, self.code)]
        else:
            recordings = (as_type(row, self.code).tobytes() for row in self.x)
            packed = [len(row).to_bytes(4, "little") + row for row in recordings]
        if lessons is not None:
            for number, lesson in enumerate(lessons, 1):
                packed[number * every - 1] += lesson.tobytes()
        return b"".join(packed)


@dataclass(frozen=True)
class AnswerForm:
    """An answer crosses as its place among the task's choices, or else as its float32 values."""

    task: Task  # with all the labels that the board has, or is about to be taught
    more: tuple[Any, ...]  # the choices that follow the board's own labels

    @classmethod
    def of(cls, model: Model, known: Sequence[Label] | None, new: Sequence[Label] = ()) -> Self:
        task = replace(model.task, labels=(*known, *new)) if known else model.task
        return cls(task, task.choices[len(known or ()) :])

    @property
    def code(self) -> str:
        count = len(self.task.choices)
        return "f" if not count else "B" if count <= 256 else "H"

    @property
    def dtype(self) -> np.dtype[Any]:
        shape = () if self.task.choices else (self.task.network.head.values,)
        return np.dtype((f"<{self.code}", shape))

    @property
    def lesson_bytes(self) -> int:
        return self.dtype.itemsize * self.task.TAKES_ANSWERS

    def lessons(self, lessons: NDArray[Any] | None) -> NDArray[Any] | None:
        return as_type(lessons, self.code) if lessons is not None and self.lesson_bytes else None


def smallest_code(values: NDArray[Any]) -> str:
    low, high = values.min(initial=0), values.max(initial=0)
    for code in _INTEGER_CODES:
        least, most = _limits(code)
        if least <= low and high <= most:
            return code if np.array_equal(values, values.astype(code)) else "f"
    return "f"


def as_type(values: NDArray[Any], code: str) -> NDArray[Any]:
    with np.errstate(over="ignore"):  # too large for float32 is infinite, as on the host
        return values.astype("<" + code)


def _limits(code: str) -> tuple[int, int]:
    return int(np.iinfo(code).min), int(np.iinfo(code).max)
