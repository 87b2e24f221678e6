"""Logs that name each value, as in `Thrust: 0.01lbs, RPM: 0`, on one line or on several."""

import json
import re
from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from itertools import chain

from microdelta.data.cells import LETTER, STAMP, is_number, spellings
from microdelta.data.text.layout import Effect, Layout, Row, Skip
from microdelta.data.text.lines import Block
from microdelta.data.units import is_unit

SAMPLE_LINES = 200

_NUMBER = r"[-+]?+(?:0x[0-9a-fA-F]++|(?:\d++\.?+\d*+|\.\d++)(?:[eE][-+]?\d++)?+|(?:nan|inf|ovf)\b)"
_WORDS = r""""[^"]{0,200}"(?!:)|'[^']{0,200}'(?!:)|[^,;|\t:=}]++(?![:=])|[^\s,;|:=]++(?! ?[:=])"""
# A value follows its name, or another number of the same name, or opens the line as a clock does.
_BEFORE = rf"[:=]\s*+[(\[]?|^\s*+(?=\d)|(?<=\d)[, \t]++(?={_NUMBER}(?![:=]))"
_VALUE = re.compile(rf"(?:{_BEFORE})({STAMP}|{_NUMBER}|{_WORDS})")
# Some sketches leave a colon out, as in `Oxygen level 7972`. But `Sensor 1 temp:` is one name.
_ANY_VALUE = re.compile(
    rf"(?:{_BEFORE}|(?<={LETTER}) ++(?={_NUMBER}(?! ?[:=])))({STAMP}|{_NUMBER}|{_WORDS})"
)
_NAMED = re.compile(
    rf"[^\w#]{{0,8}}(?:(?:{STAMP}|[\d.]{{1,20}})[\s,;]{{1,8}})?(?:{LETTER}|_)[^,;\t:=]{{0,60}}"
    # But not the colon of a time, an address or a path.
    r"(?!(?<= \d\d):\d\d|(?<!\w{3}):\w\w:|:[\\/])[:=]"
)
# Teleplot's `>name:milliseconds:value§unit|flags`.
_TELEPLOT_STAMP = re.compile(r">[^:]++:\d++(?:\.\d++)?:(?![^|]*+\|.*xy)")
TELEPLOT_CLOCK = "timestamp (ms)"
_INNER_COMMA = re.compile(r"[:=] *[-+]?\d+,\d++(?!\.|,[-+]?\d)")  # in one number, or between two?
_BETWEEN = re.compile(r"[,;|\t]| {2,}")

Shape = str  # a line without its values and spaces


def is_named(line: str) -> bool:
    return bool(_NAMED.match(line))


def _split(line: str, value: re.Pattern[str] = _VALUE) -> tuple[Shape, list[str], list[str]]:
    """A line's shape, the texts around its values, and the values."""
    parts = value.split(line)
    return "\n".join(parts[::2]).replace(" ", "").replace("\t", ""), parts[::2], parts[1::2]


def _unquoted(cell: str) -> str:
    if "\\" in cell and cell[0] == '"':
        with suppress(ValueError):  # json.dumps escapes every letter beyond ASCII
            return str(json.loads(cell)).encode(errors="backslashreplace").decode()
    return cell.strip("\"'")


def _unit_and_name(text: str) -> tuple[str, str]:
    """The text between two values is the unit of one, then the name of the next."""
    pieces = _BETWEEN.split(text.rstrip(), maxsplit=1)
    if len(pieces) == 1:
        first, _, rest = text.strip().partition(" ")
        # In `7972Clock time`, a name runs on from the value before it.
        attached = not text.startswith(" ") and not (first.istitle() and len(first) > 3)
        pieces = [first, rest] if rest and (attached or is_unit(first)) else ["", text]
    return pieces[0], pieces[1]


def _names_and_units(texts: list[str]) -> tuple[list[str], list[str]]:
    between = [("", texts[0]), *map(_unit_and_name, texts[1:-1]), (texts[-1], "")]
    names = [name.strip(" \t,;|>{\"'").replace(":", "") for _, name in between[:-1]]
    for index in range(1, len(names)):
        names[index] = names[index] or names[index - 1]
    return names, [unit.strip(" \t,;)]}§").partition("|")[0] for unit, _ in between[1:]]


def _unclear_comma(lines: list[str], usual: set[Shape], value: re.Pattern[str]) -> str | None:
    """A value such as `21,5`, if no line of its shape shows that to be two numbers."""
    shapes = [_split(line, value)[0] for line in lines]
    for shape in sorted(usual):
        found = [_INNER_COMMA.search(n) for n, s in zip(lines, shapes, strict=True) if s == shape]
        if found[0] and all(found):
            return found[0][0].strip(":= ")
    return None


def layout(block: Block) -> "Pairs":
    """Take numbers within names for values only where the lines make no table otherwise."""
    strict = Pairs(block, _VALUE)
    if len(strict.sample) > 1 and strict.share > 0.8:
        return strict
    loose = Pairs(block, _ANY_VALUE)
    better = len(strict.sample) <= 1 or loose.share > strict.share
    return loose if better and len(loose.sample) > len(strict.sample) else strict


class Pairs(Layout):
    """A row is one line of each usual shape, in their usual order."""

    description = "name: value pairs"

    def __init__(self, block: Block, value: re.Pattern[str]) -> None:
        self._value = value
        sample = block.part(max(0, min(len(block.lines) - SAMPLE_LINES, SAMPLE_LINES)))
        sample = sample.part(0, SAMPLE_LINES)
        split = [_split(line, value) for line in sample.lines if is_named(line)]
        counts = Counter(shape for shape, _, _ in split)
        numeric = {shape for shape, _, values in split if any(map(is_number, values))}
        self.repeats = max((counts[shape] for shape in numeric), default=0)
        usual = {s for s, count in counts.items() if 0 < 0.7 * self.repeats <= count}
        # A row starts with the shape that the file starts with, or that follows a blank line.
        examples: dict[Shape, tuple[str, list[str]]] = {}
        start = int(block.numbers.searchsorted(block.blanks[0])) if len(block.blanks) else 0
        for line in block.lines[start:] + block.lines[:start] if usual else ():
            shape, texts, _ = _split(line, value)
            if shape in usual and len(texts) > 1:
                examples.setdefault(shape, (line, texts))
            if len(examples) == len(usual):
                break
        self._shapes = list(examples)
        self.names, self.units = [], []
        self._stamps: list[int] = []  # the cells that only say a row's time again
        for line, texts in examples.values():
            names, units = _names_and_units(texts)
            if len(names) == 2 and _TELEPLOT_STAMP.match(line):
                again = TELEPLOT_CLOCK in self.names
                self._stamps += [len(self.names) + len(self._stamps)] * again
                names, units = [TELEPLOT_CLOCK, names[0]][again:], ["", units[1]][again:]
            self.names += names
            self.units += units
        self._held: list[tuple[int, str, list[str]]] = []
        self.sample = [cells for _, cells in self.rows(sample, lambda *_: None)]
        self.spellings = spellings(self.sample)
        self._held = []
        openings = [texts[0] for _, texts in examples.values()]
        if len(self.sample) == 1 and len(openings) > 2 * len(set(openings)):
            self.sample = []  # no two lines have one shape, and end to end they are no row
        self.unclear = _unclear_comma(
            [line for line in sample.lines if is_named(line)], usual, value
        )
        self.share = len(self.sample) * len(self._shapes) / max(1, len(split))  # of lines, in rows

    def rows(self, block: Block, skip: Skip) -> Iterator[Row]:
        for number, line in block:
            shape, _, values = _split(line, self._value)
            if '"' in line or "'" in line:
                values = list(map(_unquoted, values))
            if shape not in self._shapes:
                if values and any(name and name in line for name in self.names):
                    skip(number, line, "cut off, or not in the usual form", Effect.GAP)
                else:
                    skip(number, line, "not data", Effect.NONE)
                continue
            if shape != self._shapes[len(self._held)]:
                self._drop_held(skip)
            self._held.append((number, line, values))
            if shape != self._shapes[len(self._held) - 1]:
                self._drop_held(skip)
            elif len(self._held) == len(self._shapes):
                held, self._held = self._held, []
                row = list(chain.from_iterable(cells for _, _, cells in held))
                for index in reversed(self._stamps):
                    del row[index]
                yield held[0][0], row
        if block.last:
            self._drop_held(skip)

    def _drop_held(self, skip: Skip) -> None:
        for number, line, _ in self._held:
            skip(number, line, "the rest of its row is missing", Effect.GAP)
        self._held = []
