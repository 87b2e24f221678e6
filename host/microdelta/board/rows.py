"""Readings as they cross the line: in the smallest array type that holds them exactly."""

from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from microdelta.model import Model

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
