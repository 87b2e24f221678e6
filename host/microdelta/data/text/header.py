"""Which of the lines above the rows names the columns."""

import re
from dataclasses import dataclass
from itertools import pairwise

from microdelta.data.cells import Spelling, fold, is_missing, is_moment, is_number
from microdelta.data.table.columns import LABEL_NAMES
from microdelta.data.text.layout import Unreadable
from microdelta.data.units import is_unit

REACH = 30  # lines above the first row
# What boards print as they start: "rst:0x1,boot:0x13", "MPY: soft reboot", "Ready, waiting..."
_MESSAGE = re.compile(r"^(?:MPY:|MicroPython\b|mode:|ets\b)|:0x|(?:\.\.\.|!)$")
_CLOCK_FIRST = re.compile(r"(?i)(?:date|time|datetime|timestamp|millis) (?!time|[(\[])")


@dataclass(frozen=True)
class Header:
    index: int | None  # among the lines above the first row, or just past them for that row itself
    names: list[str]  # one for each column, "" where there is none
    description: str


def find(
    above: list[list[str]],
    first: list[str],
    sample: list[list[str]],
    numeric: list[int],
    separator: str,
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
    if _is_numbered_header(first, numeric) or _is_spectrum_header(first, sample, numeric):
        return Header(len(above), (_names(first) + [""] * width)[:width], "a header")
    if separator == "," and lines and _splits_numbers(lines[max(lines)], sample):
        raise Unreadable(
            "has more values in a row than names in its header: commas seem to stand within "
            "numbers as well as between them. Save it with decimal points and no thousands "
            "separators, or with semicolons between the values."
        )
    short = [index for index, names in lines.items() if 1 < len(names) == filled[-1]]
    if short:
        names = lines[short[-1]]
        if is_moment(sample[0][0]) or (0 in numeric and _rises([row[0] for row in sample])):
            # "time a,b" over "09:00:00 1,2": the header is parted as the rows are.
            if _CLOCK_FIRST.match(names[0]):
                padded = [*names[0].split(" ", 1), *names[1:]] + [""] * width
                return Header(short[-1], padded[:width], "a header")
            padded = ["", *names] + [""] * width
            return Header(short[-1], padded[:width], "a header for all but the first column")
        if filled[-1] not in numeric:
            padded = names + [""] * width
            return Header(short[-1], padded[:width], "a header for all but the last column")
    return Header(None, [""] * width, "no header that fits" if short else "no header")


def units(above: list[list[str]], found: Header, numeric: list[int]) -> dict[int, str]:
    """By column, what a row of units between the header and the rows states."""
    for cells in above[found.index + 1 :] if found.index is not None else ():
        stated = {i: cells[i].strip() for i in numeric if i < len(cells)}
        stated = {
            i: cell for i, cell in stated.items() if cell.strip("-[]()") and not is_number(cell)
        }
        known = sum(is_unit(cell) or cell[0] in "([" for cell in stated.values())
        if 2 * known >= len(stated) > 0 and len(cells) > numeric[-1]:
            return {i: cell.strip("[]()") for i, cell in stated.items()}
    return {}


def hertz(above: list[list[str]], found: Header) -> float | None:
    """A Rigol oscilloscope writes the time between readings under the name Increment."""
    if found.index is None or found.index + 1 >= len(above):
        return None
    settings = dict(zip(above[found.index], above[found.index + 1], strict=False))
    step = Spelling(decimal=".").number(settings.get("Increment", ""))
    return 1 / step if step and step > 0 else None


def _names(cells: list[str]) -> list[str]:
    names = [" ".join(cell.split()) for cell in cells]
    if names and names[0] != "#":
        names[0] = names[0].removeprefix("#")
    while names and not names[-1]:
        names.pop()
    return names


def _merit(names: list[str], width: int) -> float:
    """Names differ from each other. A row of groups above them, or of units below, does less so."""
    units = sum(is_unit(name) or name[:1] in ("(", "[", "-") for name in names)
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


def _is_spectrum_header(cells: list[str], sample: list[list[str]], numeric: list[int]) -> bool:
    """As in `410nm,435nm,460nm,fruit`: whole numbers that rise, and something that no row has."""
    names = [cells[i].strip() for i in numeric]
    places = [match for name in names if (match := re.fullmatch(r"(\d{1,9}) ?([^\W\d]*)", name))]
    if len(places) < max(3, len(names)) or any(int(a[1]) >= int(b[1]) for a, b in pairwise(places)):
        return False
    rows = [row for row in sample if row != cells]
    values = [row[i].strip() for row in rows for i in numeric]
    if unit := places[0][2]:
        return not any(value.endswith(unit) for value in values)
    # Rising whole numbers may be a row, unless the rows are decimals under an unheard-of label.
    labels = [i for i, cell in enumerate(cells[: len(sample[0])]) if i not in numeric and cell]
    unheard = any(all(row[i] != cells[i] for row in rows) for i in labels)
    return unheard and 2 * sum(map(str.isdigit, values)) < len(values)


def _splits_numbers(names: list[str], sample: list[list[str]]) -> bool:
    """Whether each column too many looks like the digits after a number's own comma: 12,05."""
    columns = [[cell.strip() for cell in column] for column in zip(*sample, strict=True)]
    tails = sum(_is_tail(*pair) for pair in pairwise(columns))
    return len(names) > 1 and 0 < tails == len(columns) - len(names)


def _is_tail(before: list[str], column: list[str]) -> bool:
    whole = all(cell.lstrip("-").isdigit() for cell in before) and all(map(str.isdigit, column))
    if not whole or len(set(map(len, column))) > 1 or len(set(column)) <= 5:  # a flag or a class
        return False
    if len(column[0]) == 1:  # tenths, unless this follows a clock
        return not _rises(before)
    # A reading has no leading zero, and seldom takes three digits just after one that takes one.
    return min(column)[0] == "0" or (len(column[0]) == 3 and max(map(len, before)) == 1)


def _rises(cells: list[str]) -> bool:
    values = [Spelling(decimal=".").number(cell) or 0.0 for cell in cells]
    return sum(a < b for a, b in pairwise(values)) >= 0.9 * (len(values) - 1) > 0
