"""What a sketch prints around each row: a time before it, or marks that open and end it."""

import re
from collections.abc import Callable
from functools import partial

from microdelta.data.cells import STAMP
from microdelta.data.text.delimited import Guess, guess

Unframe = Callable[[str], str]

# A time or a count, parted from the first value by something else than the separator.
_STAMPED = re.compile(
    rf"^\s*+(?:\[ *+)?({STAMP}(?: \d{{4}}(?= ))?|\d++(?:\.\d++)?+)\]?"
    r"(?::(?!\d)|\s++(?:-?>|-(?= )|\|)?)\s*+(?:\[?(?:INFO|DEBUG|DATA)\]?:?\s++(?:- )?)?"
)
# 1,2,3; and <1,2,3> and {1,2,3}, and /*1,2,3*/ and NMEA's $IMU,1,2,3*4F
_FRAMED = re.compile(r"^(?:\s*+(?:[<{]|/\*))?(.*?),?(?:[;>}#!|*]|\*/|\*[0-9A-F]{2}|[})][,;])\s*+$")


def find(lines: list[str], plain: Guess) -> tuple[Unframe, Guess] | None:
    """A way to rewrite each line that shows more numbers than `plain`, and the rows it gives."""
    if plain.rows and plain.words == 0:
        return None
    if _mostly(_FRAMED, lines):
        found = guess(list(map(_inside, lines)))
        ends_a_label = plain.separator != ";" and all(row[-1].endswith(";") for row in plain.rows)
        if found.numbers > plain.numbers or (found.rows and ends_a_label):
            return _inside, found
    if _mostly(_STAMPED, lines):
        rest = guess([_STAMPED.sub("", line) for line in lines])
        if rest.numbers > plain.numbers:
            unframe = partial(_parted, rest.separator)
            return unframe, guess(list(map(unframe, lines)), rest.separator)
    return None


def _mostly(pattern: re.Pattern[str], lines: list[str]) -> bool:
    return 2 * sum(map(bool, map(pattern.match, lines))) > len(lines)


def _inside(line: str) -> str:
    match = _FRAMED.match(line)
    return match[1] if match else line


def _parted(separator: str, line: str) -> str:
    match = _STAMPED.match(line)
    return match[1].replace(",", ".") + separator + line[match.end() :] if match else line
