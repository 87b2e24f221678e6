"""Text as blocks of numbered lines, without what terminals and `print` put around the values."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import compress
from typing import Self, TextIO

import numpy as np

from microdelta.data import limits
from microdelta_firmware.model.scaling import Ints

BLOCK_CHARACTERS = 1 << 20

_CONTROL_BYTES = bytes([*range(9), 11, 12, *range(14, 32), 127])
_CONTROLS = re.compile(r"\x1b\[[0-9;?]{0,20}[A-Za-z]|[\x00-\x08\x0b-\x1f\x7f\ufeff]")
UNDECODED = re.compile(r"[\udc80-\udcff\ufffd]")  # bytes that the encoding lacks
_CLOCK = r"(?:\d{4}-\d\d-\d\d[ T])?\d\d:\d\d:\d\d(?:[.:]\d{1,6})?"
# The stamps of the Arduino IDE and PlatformIO, of minicom and Tera Term, and of ESP-IDF's logger.
_STAMP = re.compile(rf"\n(?:{_CLOCK} -?> ?|\[{_CLOCK}\] ?|[IWED] \(\d+\) [\w.-]+: )")
# print((x, y, z)) and print([x, y, z]).
_BRACKETED = re.compile(r"\n[(\[]([^\n()\[\],]*+,[^\n()\[\]]*+)[)\]],? *(?=\n|\Z)")
# A quoted cell that runs over the end of its line.
_BROKEN_CELL = re.compile(r'(?<![^\n,;\t])"(?!\n)(?:[^"]|""){1,500}+"(?![^\n,;\t])')
_HELD_BREAK = "\0"  # free, since control characters are gone by then


@dataclass(frozen=True)
class Block:
    lines: list[str]  # none is blank
    numbers: Ints  # of those lines in the file, from 1
    blanks: Ints  # the numbers of the blank lines
    last: bool
    unfinished: bool  # the file ends here without a line end

    def __iter__(self) -> Iterator[tuple[int, str]]:
        return zip(self.numbers.tolist(), self.lines, strict=True)

    def part(self, start: int, stop: int | None = None) -> Self:
        return replace(self, lines=self.lines[start:stop], numbers=self.numbers[start:stop])

    def rewritten(self, lines: Sequence[str | None]) -> Self:
        """With these in place of its lines. None, or a blank one, drops a line."""
        kept = [bool(line) and not str(line).isspace() for line in lines]
        numbers = self.numbers[np.array(kept, bool)]
        return replace(self, lines=list(map(str, compress(lines, kept))), numbers=numbers)


def blocks(stream: TextIO, name: object) -> Iterator[Block]:
    first = 1
    text = _read(stream)
    while text:
        following = _read(stream)
        lines = text.removesuffix("\n").split("\n")
        # A board that starts up can send any number of NULs, which do not count.
        if max(map(len, lines)) > limits.LIMITS["characters in a line"]:
            longest = max(len(line.strip("\0")) for line in lines)
            limits.check("characters in a line", longest, name)
        lines, numbers = _tidy(text, lines, first)
        filled = np.fromiter(map(bool, map(str.strip, lines)), bool, len(lines))
        yield Block(
            list(compress(lines, filled.tolist())),
            numbers[filled],
            numbers[~filled],
            last=not following,
            unfinished=bool(filled[-1]) and not text.endswith("\n"),
        )
        first += text.count("\n")
        text = following


def _read(stream: TextIO) -> str:
    text = stream.read(BLOCK_CHARACTERS) + stream.readline(BLOCK_CHARACTERS)
    for _ in range(10):  # to the end of a quoted cell, if that is what an odd quote opened
        if text.count('"') % 2 == 0:
            break
        text += stream.readline(BLOCK_CHARACTERS)
    return text


def _tidy(text: str, lines: list[str], first: int) -> tuple[list[str], Ints]:
    """The cleaned lines and their numbers. Each step is skipped where it has nothing to do."""
    clean = "\n" + text.removesuffix("\n")
    original = clean
    raw = clean.encode(errors="surrogateescape")
    if "\ufeff" in clean or len(raw.translate(None, _CONTROL_BYTES)) < len(raw):
        clean = _CONTROLS.sub("", clean)
    clean = clean.replace("\xa0", " ")
    if ":" in clean:
        clean = _STAMP.sub("\n", clean)
    if ")" in clean or "]" in clean:
        clean = _BRACKETED.sub(lambda match: "\n" + match[1].replace("'", '"'), clean)
    if '"' in clean and any(line.count('"') % 2 for line in lines):
        clean = _BROKEN_CELL.sub(lambda match: match[0].replace("\n", _HELD_BREAK), clean)
        lines = clean[1:].split("\n")
        spans = np.array([1 + line.count(_HELD_BREAK) for line in lines])
        return [line.replace(_HELD_BREAK, "\n") for line in lines], first + spans.cumsum() - spans
    if clean != original:
        lines = clean[1:].split("\n")
    return lines, first + np.arange(len(lines))
