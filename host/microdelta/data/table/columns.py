"""What was understood of some files."""

from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from microdelta.data.cells import fold, is_moment
from microdelta.data.units import split_name
from microdelta_firmware.errors import MicrodeltaError
from microdelta_firmware.model.scaling import Floats, Ints

Codes = NDArray[np.int32]
NO_WORD = -1


LABEL_NAMES = frozenset(["label", "labels", "class", "target", "category", "gesture", "activity"])


def unnamed(index: int) -> str:
    """The name of a column that has none."""
    return f"column{index + 1}"


def is_unnamed(name: str) -> bool:
    return name.startswith("column") and name.removeprefix("column").isdigit()


@dataclass(frozen=True, slots=True)
class Skipped:
    file: str
    line: int
    reason: str
    text: str


@dataclass(frozen=True)
class Source:
    path: Path
    rows: int
    description: str  # its encoding, separator and header
    hertz: float | None = None  # readings a second, where the file states that
    stem: str = ""  # the part of its name that may be a label


@dataclass(eq=False)
class Column:
    """Each cell is a number, a word, or missing."""

    name: str
    named: bool  # by the file
    unit: str
    numbers: Floats  # (rows,), NaN where the cell is no number
    codes: Codes | None = None  # (rows,), an index into `words` or NO_WORD; None without words
    words: list[str] = field(default_factory=list)
    absent_from: Path | None = None  # a file that lacks this column
    problem: str | None = None  # why its numbers cannot be trusted
    # For each file that has it, its first row and a way to get its cells as they are spelled.
    spellers: list[tuple[int, Callable[[], list[str]]]] = field(default_factory=list)
    origin: "Column | None" = None  # the text column, if this one stands for one of its values

    @cached_property
    def worded(self) -> NDArray[np.bool_]:
        return np.zeros(len(self.numbers), bool) if self.codes is None else self.codes != NO_WORD

    @cached_property
    def missing(self) -> int:
        return int((np.isnan(self.numbers) & ~self.worded).sum())

    @cached_property
    def kind(self) -> str:
        """number, text, date or empty: what most of its cells are."""
        if self.origin:
            return "number"
        if self.missing == len(self.numbers):
            return "empty"
        if self.codes is None or np.isfinite(self.numbers).sum() >= self.worded.sum():
            return "number"
        some = self.codes[self.worded][:50]
        return "date" if 2 * sum(is_moment(self.words[c]) for c in some) > len(some) else "text"

    def word(self, row: int) -> str | None:
        return self.words[self.codes[row]] if self.codes is not None and self.worded[row] else None


@dataclass(frozen=True, eq=False)
class Table:
    columns: tuple[Column, ...]
    sources: tuple[Source, ...]
    source: Ints  # (rows,), an index into `sources`
    line: Ints  # (rows,), in that file
    recording: Ints  # (rows,), a new number at each file, blank line and repeated header
    after_gap: NDArray[np.bool_]  # (rows,), the line before it was a damaged row
    skipped: tuple[Skipped, ...]
    missing: tuple[str, ...]  # the values that the user said stand for no reading
    notes: tuple[str, ...]
    from_folder: bool  # the user named folders, not files

    def __len__(self) -> int:
        return len(self.line)

    @property
    def names(self) -> list[str]:
        return [column.name for column in self.columns]

    @property
    def title(self) -> str:
        more = len(self.sources) - 1
        return f"{self.sources[0].path}" + (f" (and {more:,} more)" if more else "")

    @cached_property
    def _by_name(self) -> dict[str, Column]:
        folded = {fold(column.name): column for column in reversed(self.columns)}
        bare = Counter(fold(split_name(column.name)[0]) for column in self.columns)
        for column in self.columns:
            if bare[name := fold(split_name(column.name)[0])] == 1:
                folded.setdefault(name, column)
        return folded | {column.name: column for column in self.columns}

    def get(self, name: str) -> Column | None:
        """The column of this name, in another case or without its unit if need be."""
        return self._by_name.get(name) or self._by_name.get(fold(name))

    def column(self, name: str) -> Column:
        column = self.get(name)
        if column is None:
            raise MicrodeltaError(
                f'{self.title} has no column "{name}". Its columns are {listing(self.names)}.'
            )
        return column

    def place(self, row: int) -> tuple[str, int]:
        """A row's file and line."""
        return str(self.sources[self.source[row]].path), int(self.line[row])


def listing(names: Sequence[object], most: int = 20) -> str:
    more = f" and {len(names) - most:,} more" if len(names) > most else ""
    return ", ".join(map(str, names[:most])) + more
