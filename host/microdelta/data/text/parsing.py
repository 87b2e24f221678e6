"""One file, from lines to arrays."""

from collections import defaultdict
from collections.abc import Callable, Sequence
from contextlib import suppress
from functools import partial
from itertools import count
from pathlib import Path

import numpy as np

from microdelta.data import limits
from microdelta.data.cells import Ambiguous, Spelling
from microdelta.data.table.columns import NO_WORD, Skipped
from microdelta.data.table.sheet import NoRows, Piece, Sheet
from microdelta.data.text import delimited, framing, pairs
from microdelta.data.text.delimited import Delimited, Separated
from microdelta.data.text.layout import Effect, Layout, Recogniser, Row
from microdelta.data.text.lines import UNDECODED, Block
from microdelta_firmware.errors import MicrodeltaError
from microdelta_firmware.model.scaling import Floats

QUOTED_CHARACTERS = 120  # of a skipped line
FIXED_FORMAT_ROWS = 20  # that must agree before a shorter last value counts as cut off


class Parser:
    """Takes a file's blocks in turn. The column `spelled` keeps its numbers as words."""

    layout: Layout

    def __init__(
        self, path: Path, lines: int, stated: Sequence[Recogniser], spelled: int | None
    ) -> None:
        self.path, self._stated, self._spelled = path, stated, spelled
        self._sheet = Sheet(path, "", [], [], lines=lines)
        self._words: dict[int, dict[str, int]] = defaultdict(lambda: defaultdict(count().__next__))

    def add(self, block: Block) -> None:
        if not hasattr(self, "layout"):
            self._start(block)
        if block.unfinished and self._is_cut_off(block.lines):
            self._skip(int(block.numbers[-1]), block.lines[-1], "cut off", Effect.GAP)
            block = block.part(0, -1)
        block = self.layout.clean(block, self._skip)
        self._sheet.restarts += block.blanks.tolist()
        if isinstance(self.layout, Separated):
            with suppress(ValueError):
                self._sheet.pieces.append(self._parse_clean(block, self.layout))
                return
        if rows := list(self.layout.rows(block, self._skip)):
            self._sheet.pieces.append(self._parse(rows))

    @property
    def has_rows(self) -> bool:
        """Whether it has found a table, and not just a stray row among other lines."""
        return self._sheet.rows > max(1, len(self._sheet.skipped))

    def sheet(self) -> Sheet:
        """What has been read so far."""
        coded = {index for piece in self._sheet.pieces for index in piece.codes}
        self._sheet.words = {index: list(self._words[index]) for index in coded}
        return self._sheet

    def finish(self) -> Sheet:
        sheet = self.sheet()
        if not sheet.rows:
            raise NoRows(f"{self.path} {'has no whole row' if sheet.skipped else 'is empty'}.")
        sheet.skipped.sort(key=lambda skipped: skipped.line)
        return sheet

    def _start(self, block: Block) -> None:
        try:
            stated = next(filter(None, (recognise(block) for recognise in self._stated)), None)
        except NoRows as error:
            raise NoRows(f"{self.path} {error}") from None
        self.layout = layout = stated or self._guess(block)
        sheet = self._sheet
        sheet.description, sheet.hertz = layout.description, layout.hertz
        sheet.names, sheet.units = layout.names, layout.units
        if isinstance(layout, Separated):
            limits.check_table(sheet.lines, layout.width, self.path)
        self._is_text = [s.is_text or i == self._spelled for i, s in enumerate(layout.spellings)]

    def _guess(self, block: Block) -> Layout:
        sample = delimited.sample_lines([line for line in block.lines if line[:2] != "# "])
        plain = [line for line in sample if not pairs.is_named(line)]
        found = delimited.guess(plain)
        if len(sample) - len(plain) > len(found.rows):
            named = pairs.layout(block)
            if named.unclear:
                raise MicrodeltaError(
                    f'{self.path}: "{named.unclear}" could be one number or two. Write one '
                    "with a decimal point and no thousands separator, or two with a space between."
                )
            if named.sample and (len(named.sample) > 1 or not found.rows):
                return named
            found = delimited.guess(plain := sample)
        unframe, found = framing.find(plain, found) or (None, found)
        if not found.rows:
            raise NoRows(
                f"{self.path} has no rows of numbers. It starts: {_quoted(block.lines[0])[:60]!r}. "
                "A row is a line of values with separators, or of `name: value` pairs."
            )
        limits.check("columns", len(found.rows[0]), self.path)
        return Delimited(block, found, unframe)

    def _skip(self, number: int, line: str, reason: str, effect: Effect) -> None:
        sheet = self._sheet
        sheet.skipped.append(Skipped(str(self.path), number, reason, _quoted(line)))
        limits.check("skipped lines", len(sheet.skipped), self.path)
        if effect is not Effect.NONE:
            (sheet.gaps if effect is Effect.GAP else sheet.restarts).append(number)

    def _is_cut_off(self, lines: list[str]) -> bool:
        """Whether a last line with no line end stops within its last value."""
        if len(lines) <= FIXED_FORMAT_ROWS:
            return False
        *before, last = (_last_value(line) for line in lines[-1000:])
        if self.layout.spellings[-1].is_text:
            return last not in before and any(word.startswith(last) for word in before if last)
        places = {_decimal_places(value) for value in before[-200:] if value[-1:].isdigit()}
        if not last and not before[-1]:  # a separator ends each row
            return False
        return (
            len(places) == 1 and last[-1:] in "0123456789.-" and _decimal_places(last) < min(places)
        )

    def _parse_clean(self, block: Block, layout: Separated) -> Piece:
        """NumPy's parser, several times as fast. It raises ValueError at the first oddity."""
        spellings = layout.spellings
        if not block.lines or any(spelling.decimal == "," for spelling in spellings):
            raise ValueError
        texts = [index for index, is_text in enumerate(self._is_text) if is_text]
        converters: dict[int | str, Callable[[str], float]] = {
            i: self._words[i].__getitem__ for i in texts
        }
        for index, spelling in enumerate(spellings):
            if spelling.unit and index not in texts:
                converters[index] = partial(_without_unit, spelling.unit)
        for index in {0, layout.width - 1} - set(texts):  # a separator may open or end each line
            if not any(row[index].strip() for row in layout.sample):
                converters[index] = lambda cell: float(cell.strip() or "nan")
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
            if self._is_text[index]:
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
            self._sheet.problems.setdefault(
                column,
                f'{self.path}, line {line}: the comma in "{cell.strip()}" could mark decimals or '
                "thousands. Save the file with decimal points and no thousands separators.",
            )
            return 0.0


def _without_unit(unit: str, cell: str) -> float:
    return float(cell.removesuffix(unit))


def _quoted(line: str) -> str:
    return UNDECODED.sub("\ufffd", line[:QUOTED_CHARACTERS])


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
