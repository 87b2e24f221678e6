"""One file, from lines to arrays."""

from collections import defaultdict
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from itertools import count
from pathlib import Path

import numpy as np

from microdelta.data import limits
from microdelta.data.cells import Ambiguous, Spelling
from microdelta.data.table.columns import NO_WORD, Codes, Skipped
from microdelta.data.text import delimited
from microdelta.data.text.delimited import Delimited
from microdelta.data.text.layout import Effect, Layout, Row
from microdelta.data.text.lines import Block, blocks
from microdelta.data.text.opening import Text
from microdelta.data.text.pairs import Pairs, is_named
from microdelta_firmware.errors import MicrodeltaError
from microdelta_firmware.model.scaling import Floats, Ints

QUOTED_CHARACTERS = 120  # of a skipped line
FIXED_FORMAT_ROWS = 20  # that must agree before a shorter last value counts as cut off


class NoRows(MicrodeltaError):
    """A file holds no table."""


@dataclass
class Piece:
    """The rows of one block."""

    line: Ints  # (rows,)
    numbers: Floats  # (rows, columns), NaN where a cell is no number
    codes: dict[int, Codes] = field(default_factory=dict)  # for each column that has words


class ParsedFile:
    def __init__(self, path: Path, text: Text, advance: Callable[[float], None]) -> None:
        """Read all of `text`, telling `advance` what share of it is done."""
        self.path = path
        self.pieces: list[Piece] = []
        self.skipped: list[Skipped] = []
        self.problems: dict[int, str] = {}  # by column
        self.restarts: list[int] = []  # line numbers, as are the gaps
        self.gaps: list[int] = []
        self._words: dict[int, dict[str, int]] = defaultdict(lambda: defaultdict(count().__next__))
        for index, block in enumerate(filter(lambda b: b.lines, blocks(text.stream, path))):
            if index == 0:
                block = self._start(block, text.lines)
            self._add(block)
            advance(min(1, int(block.numbers.max(initial=0)) / max(1, text.lines)))
        self.rows = sum(len(piece.line) for piece in self.pieces)
        if not self.rows:
            raise NoRows(f"{path} {'has no whole row' if self.skipped else 'is empty'}.")
        self.description = f"{text.origin}, {self.layout.description}"
        self.skipped.sort(key=lambda skipped: skipped.line)

    def words(self, column: int) -> list[str]:
        """What a column's codes stand for."""
        return list(self._words[column])

    def _start(self, block: Block, lines: int) -> Block:
        sample = delimited.sample_lines([line for line in block.lines if line[:2] != "# "])
        plain = [line for line in sample if not is_named(line)]
        found = delimited.guess(plain)
        self.layout: Layout
        if len(sample) - len(plain) > len(found.rows):
            self.layout = Pairs(block)
            if self.layout.unclear:
                raise MicrodeltaError(
                    f'{self.path}: "{self.layout.unclear}" could be one number or two. Write one '
                    "with a decimal point and no thousands separator, or two with a space between."
                )
            if self.layout.sample and (len(self.layout.sample) > 1 or not found.rows):
                return block
            found = delimited.guess(sample)
        if not found.rows:
            raise NoRows(
                f"{self.path} has no rows of numbers. It starts: {block.lines[0][:60]!r}. "
                "A row is a line of values with separators, or of `name: value` pairs."
            )
        limits.check("columns", len(found.rows[0]), self.path)
        limits.check("values", len(found.rows[0]) * lines, self.path)
        self.layout = Delimited(block, found)
        return self.layout.body(block, self._skip)

    def _skip(self, number: int, line: str, reason: str, effect: Effect) -> None:
        self.skipped.append(Skipped(str(self.path), number, reason, line[:QUOTED_CHARACTERS]))
        limits.check("skipped lines", len(self.skipped), self.path)
        if effect is not Effect.NONE:
            (self.gaps if effect is Effect.GAP else self.restarts).append(number)

    def _add(self, block: Block) -> None:
        self.restarts += block.blanks.tolist()
        if block.unfinished and block.lines and self._is_cut_off(block.lines):
            self._skip(int(block.numbers[-1]), block.lines[-1], "cut off", Effect.GAP)
            block = block.part(0, -1)
        if isinstance(self.layout, Delimited):
            if block.last:
                block = self.layout.without_summary(block, self._skip)
            with suppress(ValueError):
                self.pieces.append(self._parse_clean(block, self.layout))
                return
        if rows := list(self.layout.rows(block, self._skip)):
            self.pieces.append(self._parse(rows))

    def _is_cut_off(self, lines: list[str]) -> bool:
        """Whether a last line with no line end stops within its last value."""
        if len(lines) <= FIXED_FORMAT_ROWS:
            return False
        *before, last = (_last_value(line) for line in lines[-1000:])
        if self.layout.spellings[-1].is_text:
            return last not in before and any(word.startswith(last) for word in before if last)
        places = {_decimal_places(value) for value in before[-200:] if value[-1:].isdigit()}
        return (
            len(places) == 1 and last[-1:] in "0123456789.-" and _decimal_places(last) < min(places)
        )

    def _parse_clean(self, block: Block, layout: Delimited) -> Piece:
        """NumPy's parser, several times as fast. It raises ValueError at the first oddity."""
        spellings = layout.spellings
        if not block.lines or any(spelling.decimal == "," for spelling in spellings):
            raise ValueError
        texts = [index for index, spelling in enumerate(spellings) if spelling.is_text]
        converters: dict[int | str, Callable[[str], float]] = {
            i: self._words[i].__getitem__ for i in texts
        }
        if not any(row[-1].strip() for row in layout.sample):  # a separator ends each line
            converters[layout.width - 1] = lambda cell: float(cell.strip() or "nan")
        if texts and any(' "' in line or line[0] == "#" for line in block.lines):
            raise ValueError  # NumPy would take these quotes and comments for text
        numbers = np.loadtxt(
            block.lines,
            delimiter=layout.separator.strip(" ") or None,
            comments=None,
            quotechar='"',
            converters=converters,
            ndmin=2,
        )
        if numbers.shape != (len(block.lines), layout.width):
            raise ValueError
        piece = Piece(block.numbers, numbers, {i: numbers[:, i].astype(np.int32) for i in texts})
        numbers[:, texts] = np.nan
        return piece

    def _parse(self, rows: list[Row]) -> Piece:
        lines, cells = zip(*rows, strict=True)
        spellings = self.layout.spellings
        piece = Piece(np.array(lines), np.full((len(rows), len(spellings)), np.nan, order="F"))
        for index, column in enumerate(zip(*cells, strict=True)):
            if spellings[index].is_text:
                piece.codes[index] = np.fromiter(
                    map(self._words[index].__getitem__, column), np.int32
                )
                continue
            try:
                piece.numbers[:, index] = _plain_numbers(column, spellings[index])
            except ValueError:
                self._parse_each(piece, index, column)
        return piece

    def _parse_each(self, piece: Piece, index: int, cells: Sequence[str]) -> None:
        spelling = self.layout.spellings[index]
        codes = np.full(len(cells), NO_WORD, np.int32)
        for start in range(0, len(cells), 64):  # most stretches have no odd cell
            stretch = slice(start, start + 64)
            with suppress(ValueError):
                piece.numbers[stretch, index] = _plain_numbers(cells[stretch], spelling)
                continue
            for row, cell in enumerate(cells[stretch], start):
                value = self._number(cell, index, int(piece.line[row]))
                if value is None:
                    codes[row] = self._words[index][cell]
                else:
                    piece.numbers[row, index] = value
        if codes.max() != NO_WORD:
            piece.codes[index] = codes

    def _number(self, cell: str, column: int, line: int) -> float | None:
        try:
            return self.layout.spellings[column].number(cell)
        except Ambiguous:
            self.problems.setdefault(
                column,
                f'{self.path}, line {line}: the comma in "{cell.strip()}" could mark decimals or '
                "thousands. Save the file with decimal points and no thousands separators.",
            )
            return 0.0


def _plain_numbers(cells: Sequence[str], spelling: Spelling) -> Floats:
    """A column of nothing but numbers and empty cells, at once. Anything else raises ValueError."""
    text = "\0".join(cells)
    if "_" in text or (spelling.decimal == "," and "." in text):
        raise ValueError
    if spelling.unit:
        text = (text + "\0").replace(spelling.unit + "\0", "\0")[:-1]
    if spelling.decimal == ",":
        text = text.replace(",", ".")
    plain = text.split("\0") if spelling.unit or spelling.decimal == "," else cells
    return np.fromiter(map(float, [c or "nan" for c in plain] if "" in plain else plain), float)


def _last_value(line: str) -> str:
    line = line.rstrip()
    value = line[max(map(line.rfind, ",;\t|:=")) + 1 :]
    return value.rpartition(" ")[2] if value == line else value.strip()


def _decimal_places(value: str) -> int:
    return len(value) - value.rindex(".") if "." in value else 0
