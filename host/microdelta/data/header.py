"""Which of the lines above the rows names the columns."""

import re
from dataclasses import dataclass
from itertools import pairwise

from microdelta.data.cells import Spelling, fold, is_missing, is_number
from microdelta.data.pairs import UNIT

LABEL_NAMES = frozenset(["label", "labels", "class", "target", "category", "gesture", "activity"])
REACH = 30  # lines above the first row
# What boards print as they start: "rst:0x1,boot:0x13", "MPY: soft reboot", "Ready, waiting..."
_MESSAGE = re.compile(r"^(?:MPY:|MicroPython\b|mode:|ets\b)|:0x|(?:\.\.\.|!)$")


@dataclass(frozen=True)
class Header:
    index: int | None  # among the lines above the first row, or just past them for that row itself
    names: list[str]  # one for each column, "" where there is none
    description: str


def find(
    above: list[list[str]], first: list[str], sample: list[list[str]], numeric: list[int]
) -> Header:
    """`first` is the first line that looks like a row, and `numeric` the columns of numbers."""
    width = len(sample[0])
    filled = [i for i in range(width) if any(row[i].strip() for row in sample)]
    near = range(max(0, len(above) - REACH), len(above))
    lines = {i: _names(above[i]) for i in near if not _MESSAGE.search("\t".join(above[i]).strip())}
    # Only the first column, where data frames keep their index, may go without a name.
    fitting = [
        index
        for index, names in lines.items()
        if filled[-1] < len(names) <= width + 1 and 2 * sum(map(bool, names)) >= len(filled)
    ]
    if fitting:
        best = max(fitting, key=lambda index: (_merit(lines[index], width), index))
        return Header(best, (lines[best] + [""] * width)[:width], "a header")
    if _is_numbered_header(first, numeric):
        return Header(len(above), (_names(first) + [""] * width)[:width], "a header")
    short = [index for index, names in lines.items() if 1 < len(names) == filled[-1]]
    if short:
        names = lines[short[-1]]
        if 0 in numeric and _rises([row[0] for row in sample]):
            padded = ["", *names] + [""] * width
            return Header(short[-1], padded[:width], "a header for all but the first column")
        if filled[-1] not in numeric:
            padded = names + [""] * width
            return Header(short[-1], padded[:width], "a header for all but the last column")
    return Header(None, [""] * width, "no header that fits" if short else "no header")


def _names(cells: list[str]) -> list[str]:
    names = [" ".join(cell.split()) for cell in cells]
    if names and names[0] != "#":
        names[0] = names[0].removeprefix("#")
    while names and not names[-1]:
        names.pop()
    return names


def _merit(names: list[str], width: int) -> float:
    """Names differ from each other. A row of groups above them, or of units below, does less so."""
    units = sum(bool(UNIT.fullmatch(name)) or name[:1] in ("(", "[", "-") for name in names)
    distinct = len(set(names[:width]) - {""})
    return distinct - units / 2 - max(0, len(names) - width) - sum(map(is_number, names))


def _is_numbered_header(cells: list[str], numeric: list[int]) -> bool:
    """As in `0,1,2,3` from a data frame, or `410,435,460,label` from a spectrometer."""
    names = [cell.strip() for cell in cells if cell.strip()]
    words = [cells[i].strip() for i in numeric if not is_missing(cells[i])]
    return (
        (len(names) > 3 and names == [str(i) for i in range(len(names))])
        or any(fold(name) in LABEL_NAMES - {"target"} for name in names)
        or any(re.fullmatch(r"[^\W\d][\w ()]*", word, re.ASCII) for word in words)
    )


def _rises(cells: list[str]) -> bool:
    values = [Spelling(decimal=".").number(cell) or 0.0 for cell in cells]
    return sum(a < b for a, b in pairwise(values)) >= 0.9 * (len(values) - 1) > 0
