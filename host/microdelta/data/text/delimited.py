"""Files with a separator between values: finding it, and telling rows from other lines."""

import csv
import re
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass

from microdelta.data.cells import Spelling, fold, is_missing, is_number, spellings
from microdelta.data.text import header
from microdelta.data.text.layout import Effect, Layout, Row, Skip, Unreadable
from microdelta.data.text.lines import Block

# In order of preference, since a comma or a space may also be part of a value.
SEPARATORS = {"\t": "tabs", ";": "semicolons", "|": "bars", ",": "commas", " ": "spaces"}
SAMPLE_LINES = 24, 100  # fewest and most: a folder may hold thousands of short files
SAMPLE_CHARACTERS = 30_000
_SUMMARY = re.compile(r"(?:grand |sub)?(?:total|sum|average|avg|mean|median|std|stdev|min|max)s?:?")


def split(line: str, separator: str) -> list[str]:
    if '"' in line:
        line = line.strip() if separator == " " else line
        try:
            return next(csv.reader([line], delimiter=separator, skipinitialspace=True))
        except csv.Error:  # a line break outside quotes: this is not the separator
            return [line]
    return line.split() if separator == " " else line.split(separator)


@dataclass(frozen=True)
class Guess:
    separator: str
    rows: list[list[str]]  # the sample's lines that have the usual number of cells
    numbers: int  # how many of their cells are numbers

    @property
    def words(self) -> float:
        """How many cells of a row hold something else, on average."""
        filled = sum(bool(cell.strip()) for row in self.rows for cell in row)
        return (filled - self.numbers) / len(self.rows)


def sample_lines(lines: list[str]) -> list[str]:
    """Lines from all over a block."""
    typical = len(lines[len(lines) // 2]) if lines else 1
    fewest, most = SAMPLE_LINES
    wanted = min(max(len(lines) // 20, fewest), most, max(8, SAMPLE_CHARACTERS // typical))
    return lines[:: max(1, len(lines) // wanted) | 1]  # odd, not to keep in step with a pattern


def guess(lines: list[str], separators: Iterable[str] = SEPARATORS) -> Guess:
    """The separator and the width that make the most cells into numbers."""
    best = Guess(",", [], 0)
    text = "".join(lines)
    for separator in [mark for mark in separators if mark in text] or [","]:
        rows = [split(line, separator) for line in lines]
        counts = [sum(map(is_number, row)) for row in rows]
        votes: Counter[int] = Counter()
        for row, count in zip(rows, counts, strict=True):
            # Prose with a figure in it must not outvote a table, nor one long line many short ones.
            votes[len(row)] += min(count, 2) if 4 * count >= len(row) or separator != " " else 0
        width = max(votes, key=lambda width: (votes[width], width), default=0)
        kept = [(row, n) for row, n in zip(rows, counts, strict=True) if n and len(row) == width]
        numbers = sum(count for _, count in kept) if votes[width] else 0
        found = Guess(separator, [row for row, _ in kept], numbers)
        # Spaces also take "1 Mar 2024" and "gear 2" apart, which gains numbers but leaves words.
        apart = separator == " " and len(found.rows) < 2 * len(best.rows)
        if numbers > best.numbers and not (apart and found.words >= best.words):
            best = found
    return best


class Separated(Layout):
    """Rows with a known separator and known names."""

    def __init__(self, separator: str, sample: list[list[str]], names: list[str]) -> None:
        self.separator, self.sample, self.names = separator, sample, names
        self.width = len(names)
        self.declare(spellings(sample))

    def declare(self, found: list[Spelling]) -> None:
        """Take this for how each column is written."""
        self.spellings, self.units = found, [spelling.unit for spelling in found]
        filled = [any(cell.strip() for cell in cells) for cells in zip(*self.sample, strict=True)]
        self._numeric = [i for i, s in enumerate(found) if filled[i] and not s.is_text]
        self._shortest = max((i + 1 for i, used in enumerate(filled) if used), default=0)

    def rows(self, block: Block, skip: Skip) -> Iterator[Row]:
        probe = (self._numeric or [0])[-1]
        unit = self.spellings[probe].unit + " "
        for number, line in block:
            cells = split(line, self.separator)
            usual = len(cells) == self.width and cells[probe].rstrip(unit)[-1:].isdigit()
            if usual and cells[probe] != self.names[probe] and line[0] != "#":
                yield number, cells
            elif problem := self._problem(cells, number):
                skip(number, line, *problem)
            else:
                yield number, (cells + [""] * self.width)[: self.width]

    def _fits(self, cells: list[str]) -> bool:
        return len(cells) >= self._shortest and not "".join(cells[self.width :]).strip()

    def _holds_numbers(self, cells: list[str]) -> bool:
        cells = [cells[i] for i in self._numeric if i < len(cells) and not is_missing(cells[i])]
        return 0 < len(cells) <= 2 * sum(map(is_number, cells))

    def _is_comment(self, start: str) -> bool:
        """Not so a label like #1, or a spreadsheet's #N/A."""
        if self.spellings[0].is_text:
            return start.partition(" ")[0] == "#"
        return start.startswith("#") and not is_missing(start)

    def _problem(self, cells: list[str], number: int) -> tuple[str, Effect] | None:
        filled = [fold(cell) for cell in cells if cell.strip()]
        names = [fold(name) for name in self.names if name]
        if not filled:
            return "empty", Effect.RESTART
        if filled == names:
            return "the header again", Effect.RESTART
        if sorted(filled) == sorted(names):
            raise Unreadable(
                f"has a second header on line {number}, with the columns in another order. "
                "Split the file there."
            )
        if self._is_comment(cells[0]):
            return "a comment", Effect.GAP if any(map(is_number, cells)) else Effect.NONE
        fits = self._fits(cells)
        if fits and (
            self._holds_numbers(cells) or all(is_missing(cells[i]) for i in self._numeric)
        ):
            return None
        if fits or not any(map(is_number, cells)):
            return "not data", Effect.NONE
        return f"{len(cells)} values where rows have {self.width}", Effect.GAP


class Delimited(Separated):
    """Rows whose separator was guessed, under any lines, of which one may be their header."""

    def __init__(
        self, block: Block, found: Guess, unframe: Callable[[str], str] | None = None
    ) -> None:
        super().__init__(found.separator, found.rows, [""] * len(found.rows[0]))
        self._unframe = unframe
        above, first = self._opening(map(unframe or str, block.lines))
        above = [[] if self._has_a_label(cells) else cells for cells in above]
        self._header = header.find(above, first, self.sample, self._numeric, self.separator)
        self._start = len(above) + (self._header.index == len(above))  # of the rows, in the block
        self.names = self._header.names
        stated = header.units(above, self._header, self._numeric)
        self.units = [own or stated.get(index, "") for index, own in enumerate(self.units)]
        self.hertz = header.hertz(above, self._header)
        commas = ", decimal commas" if any(s.decimal == "," for s in self.spellings) else ""
        self.description = f"{SEPARATORS[self.separator]}{commas}, {self._header.description}"

    def clean(self, block: Block, skip: Skip) -> Block:
        for index, (number, line) in enumerate(block.part(0, self._start)):
            if index != self._header.index:
                cut = any(map(is_number, split(line, self.separator)))
                skip(number, line, "before the first whole row" if cut else "not data", Effect.NONE)
        block, self._start = block.part(self._start), 0
        if self._unframe:
            block = block.rewritten([self._unframe(line).strip() or line for line in block.lines])
        return self._without_summary(block, skip) if block.last else block

    def _opening(self, lines: Iterator[str]) -> tuple[list[list[str]], list[str]]:
        """The cells of the lines above the first row, and that row's."""
        seen: list[list[str]] = []
        rows: list[int] = []  # those of them that hold numbers as a row does
        for line in lines:
            cells = split(line, self.separator)
            # NumPy writes its header as a comment.
            seen.append(split(line[2:], self.separator) if line[:2] == "# " else cells)
            if self._fits(cells) and not self._is_comment(cells[0]) and self._holds_numbers(cells):
                rows.append(len(seen) - 1)
                if all(is_number(cells[i]) or is_missing(cells[i]) for i in self._numeric):
                    break
            if rows and len(seen) > rows[0] + header.REACH:
                break
        # A setting such as `Record Length,2500,` looks like a row, but has a header below it.
        below_words = rows and rows[-1] == len(seen) - 1 and rows[-1] - 1 not in rows
        start = rows[-1 if below_words else 0] if rows else len(seen) - 1
        return seen[:start], seen[start]

    def _has_a_label(self, cells: list[str]) -> bool:
        """Whether a line is a damaged row, and so no header."""
        texts = (i for i, s in enumerate(self.spellings[: len(cells)]) if s.is_text and cells[i])
        return any(sum(row[i] == cells[i] for row in self.sample) > 1 for i in texts)

    def _without_summary(self, block: Block, skip: Skip) -> Block:
        """The last block without the totals that a spreadsheet has under its rows."""
        for index in range(max(1, len(block.lines) - 8), len(block.lines)):
            word = self._first_word(block.lines[index])
            # "max" may also be a label, which other rows then start with too.
            if (
                _SUMMARY.fullmatch(word)
                and list(map(self._first_word, block.lines)).count(word) < 2
            ):
                for number, line in block.part(index):
                    skip(number, line, "a summary under the rows", Effect.NONE)
                return block.part(0, index)
        return block

    def _first_word(self, line: str) -> str:
        return fold(next((cell for cell in split(line, self.separator) if cell.strip()), ""))
