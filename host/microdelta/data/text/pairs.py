"""Logs that name each value, as in `Thrust: 0.01lbs, RPM: 0`, on one line or on several."""

import json
import re
from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from itertools import chain

from microdelta.data.cells import is_number, spellings
from microdelta.data.text.layout import Effect, Layout, Row, Skip
from microdelta.data.text.lines import Block

SAMPLE_LINES = 200

_NUMBER = r"[-+]?+(?:0x[0-9a-fA-F]++|(?:\d++\.?+\d*+|\.\d++)(?:[eE][-+]?\d++)?+|(?:nan|inf|ovf)\b)"
_MOMENT = r"(?:\d{4}-\d\d-\d\d[ T]?)?\d\d?:\d\d:\d\d(?:\.\d+)?|\d{4}-\d\d-\d\d"
_WORDS = r""""[^"]{0,200}"(?!:)|'[^']{0,200}'(?!:)|[^,;|\t:=}]++(?![:=])|[^\s,;|:=]++(?! ?[:=])"""
# A value follows its name, or another number of the same name, or opens the line as a clock does.
_VALUE = re.compile(
    rf"(?:[:=]\s*+[(\[]?|^\s*+(?=\d)|(?<=\d)[, \t]++(?={_NUMBER}(?![:=])))"
    rf"({_MOMENT}|{_NUMBER}|{_WORDS})"
)
_NAMED = re.compile(
    r"""[^\w#]{0,8}(?:[\d.]{1,20}[\s,;]{1,8})?[^\W\d][^,;\t:=]{0,60}"""
    r"(?!(?<= \d\d):\d\d|:\w\w:|:[\\/])[:=]"  # but not the colon of a time, an address or a path
)
_INNER_COMMA = re.compile(r"[:=] *[-+]?\d+,\d++(?!\.|,[-+]?\d)")  # in one number, or between two?
_BETWEEN = re.compile(r"[,;|\t]| {2,}")
UNIT = re.compile(
    r"[%°*].{0,3}|.{1,4}/.{1,4}|[mkuµnhM]?(?:[VAWNgsm]|Pa|Hz|bar|Ohms?)|[CFK]|"
    r"cm|uT|lx|lux|pp[mb]|rpm|dps|deg[CF]?|rad|dBm?|lbs?|psi|sec"
)

Shape = str  # a line without its values and spaces


def is_named(line: str) -> bool:
    return bool(_NAMED.match(line))


def _split(line: str) -> tuple[Shape, list[str], list[str]]:
    """A line's shape, the texts around its values, and the values."""
    parts = _VALUE.split(line)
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
        attached = not text.startswith(" ")
        pieces = [first, rest] if rest and (attached or UNIT.fullmatch(first)) else ["", text]
    return pieces[0], pieces[1]


def _names_and_units(texts: list[str]) -> tuple[list[str], list[str]]:
    between = [("", texts[0]), *map(_unit_and_name, texts[1:-1]), (texts[-1], "")]
    names = [name.strip(" \t,;|>{\"'").replace(":", "") for _, name in between[:-1]]
    for index in range(1, len(names)):
        names[index] = names[index] or names[index - 1]
    return names, [unit.strip(" \t,;|)]}") for unit, _ in between[1:]]


def _unclear_comma(lines: list[str], usual: set[Shape]) -> str | None:
    """A value such as `21,5`, if no line of its shape shows that to be two numbers."""
    for shape in sorted(usual):
        found = [_INNER_COMMA.search(line) for line in lines if _split(line)[0] == shape]
        if found[0] and all(found):
            return found[0][0].strip(":= ")
    return None


class Pairs(Layout):
    """A row is one line of each usual shape, in their usual order."""

    description = "name: value pairs"

    def __init__(self, block: Block) -> None:
        sample = block.part(max(0, min(len(block.lines) - SAMPLE_LINES, SAMPLE_LINES)))
        sample = sample.part(0, SAMPLE_LINES)
        split = [_split(line) for line in sample.lines if is_named(line)]
        counts = Counter(shape for shape, _, _ in split)
        numeric = {shape for shape, _, values in split if any(map(is_number, values))}
        self.repeats = max((counts[shape] for shape in numeric), default=0)
        usual = {s for s, count in counts.items() if 0 < 0.7 * self.repeats <= count}
        # A row starts with the shape that the file starts with, or that follows a blank line.
        examples: dict[Shape, list[str]] = {}
        start = int(block.numbers.searchsorted(block.blanks[0])) if len(block.blanks) else 0
        for line in block.lines[start:] + block.lines[:start] if usual else ():
            shape, texts, _ = _split(line)
            if shape in usual and len(texts) > 1:
                examples.setdefault(shape, texts)
            if len(examples) == len(usual):
                break
        self._shapes = list(examples)
        self.names, self.units = [], []
        for names, units in map(_names_and_units, examples.values()):
            self.names += names
            self.units += units
        self._held: list[tuple[int, str, list[str]]] = []
        self.sample = [cells for _, cells in self.rows(sample, lambda *_: None)]
        self.spellings = spellings(self.sample)
        self._held = []
        self.unclear = _unclear_comma([line for line in sample.lines if is_named(line)], usual)

    def rows(self, block: Block, skip: Skip) -> Iterator[Row]:
        for number, line in block:
            shape, _, values = _split(line)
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
                yield held[0][0], list(chain.from_iterable(cells for _, _, cells in held))
        if block.last:
            self._drop_held(skip)

    def _drop_held(self, skip: Skip) -> None:
        for number, line, _ in self._held:
            skip(number, line, "the rest of its row is missing", Effect.GAP)
        self._held = []
