"""What one file holds, whatever its format."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from microdelta.data import limits
from microdelta.data.table.columns import Codes, Skipped
from microdelta_firmware.errors import MicrodeltaError
from microdelta_firmware.model.scaling import Floats, Ints


class NoRows(MicrodeltaError):
    """A file holds no table. In a folder, such a file is left out."""


@dataclass
class Piece:
    """Some rows that follow each other."""

    line: Ints  # (rows,); where the file has no lines, the row's number from 1
    numbers: Floats  # (rows, columns), NaN where a cell is no number
    codes: dict[int, Codes] = field(default_factory=dict)  # for each column that has words


@dataclass
class Sheet:
    path: Path
    description: str
    names: list[str]  # "" for a column that has none
    units: list[str]
    pieces: list[Piece] = field(default_factory=list)
    words: dict[int, list[str]] = field(default_factory=dict)  # what a column's codes stand for
    problems: dict[int, str] = field(default_factory=dict)  # by column
    skipped: list[Skipped] = field(default_factory=list)
    restarts: list[int] = field(default_factory=list)  # line numbers, as are the gaps
    gaps: list[int] = field(default_factory=list)
    hertz: float | None = None  # readings a second, where the file states that
    lines: int = 0  # of text
    stem: str = ""  # the part of its name that may be a label, if not all of it
    # Reads the file again, keeping one column's numbers as words.
    spelled: Callable[[int], "Sheet"] | None = None

    @property
    def rows(self) -> int:
        return sum(len(piece.line) for piece in self.pieces)

    @property
    def line(self) -> Ints:
        return np.concatenate([piece.line for piece in self.pieces])


def from_columns(
    path: Path, description: str, names: Sequence[str], columns: Sequence[NDArray[Any]]
) -> Sheet:
    """A sheet of arrays of one length, each of numbers or of text."""
    rows = len(columns[0]) if len(columns) else 0
    if not rows:
        raise NoRows(f"{path} is empty.")
    limits.check_table(rows, len(columns), path)
    piece = Piece(np.arange(1, rows + 1), np.full((rows, len(columns)), np.nan, order="F"))
    sheet = Sheet(path, description, list(names), [""] * len(names), [piece])
    for index, column in enumerate(columns):
        if column.dtype.kind in "biuf":
            with np.errstate(invalid="ignore", over="ignore"):  # these become missing values
                piece.numbers[:, index] = column
        else:
            words, codes = np.unique(column, return_inverse=True)
            sheet.words[index] = words.astype(str).tolist()
            piece.codes[index] = codes.astype(np.int32)
    return sheet
