"""The ways that people and programs spell one value."""

import math
import re
import unicodedata
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

from microdelta.data.units import symbol

NO_LABEL = frozenset(["", "nan", "n/a", "#n/a", "?"])
# "none" and "off" are fine labels, but no numbers. Arduino prints "ovf" for too large a float.
NO_NUMBER = NO_LABEL | {"na", "null", "none", "-", "--", "inf", "-inf", "infinity", "-nan", "ovf"}

# Until a file's encoding is known, each byte that is no UTF-8 stands for a letter.
LETTER = r"(?:[^\W\d_]|[\udc80-\udcff])"
_MONTH = "[A-Z][a-z]{2}"
_DATE = (
    r"(?:\d{1,4}[-/.]\d\d?[-/.]\d{1,4}"
    rf"|(?:{_MONTH} ++){{1,2}}\d\d?|\d\d?[ -]{_MONTH}[ -]\d{{2,4}})"
)
_TIME = r"\d\d?:\d\d?:\d\d?+(?:\.\d++|,\d{3}(?= ))?+(?: ?[AaPp][Mm]\b| ?UTC\b|Z|[-+]\d\d:?\d\d)?+"
_OPENS_A_STAMP = r"(?=[A-Z]|\d++(?:[-/:]|\.\d++\.| [A-Z]))"  # turns plain numbers away quickly
STAMP = (
    _OPENS_A_STAMP
    + rf"(?>(?:{_DATE}[ T_]?)?{_TIME}|{_DATE} \d\d?:\d\d|\d{{4}}-\d\d-\d\d(?![ T]\d\d?:))"
)

_PLAIN = re.compile(r"[-+]?(?:\d++\.?+\d*+|\.\d++)(?:[eE][-+]?\d++)?")
_NUMBER = re.compile(
    r"(?P<open>\()?(?P<sign>[-+]?)[$€£]?"
    r"(?P<digits>\d{1,3}(?P<group>[,.' ])\d{3}(?:(?P=group)\d{3})*(?:(?!(?P=group))[.,]\d+)?"
    r"|\d+(?:[.,]\d*)?|[.,]\d+)"
    r"(?P<exponent>[eE][-+]?\d+)?(?P<minus>-)?(?(open)\))"
    rf" ?(?P<unit>(?:{LETTER}|[%°*€$£]|\^(?=[CF]))(?:{LETTER}|[%°/]){{0,7}}"
    r"(?:(?<=/s)\^?2|(?<=/m)\^?[23])?)?"
)
_HEX = re.compile(r"0x[0-9a-fA-F]{1,16}")
_EITHER = re.compile(r"[1-9]\d{0,2}[.,]\d{3}")  # 1,234: over a thousand, or just over one?
_OTHER_MARK = {".": ",", ",": "."}
_LONGEST = 64
_MOMENT = re.compile(
    r"\d{1,4}([-/.])\d\d?\1\d{2,4}(?!\d)|\d\d?:\d[\d:]|\d\d?[ -][^\W\d]{3,9}\.?[ -]\d\d|"
    r"[^\W\d]{3,9}\.? \d\d?,? \d{4}|" + STAMP
)


def fold(text: str) -> str:
    """What two spellings of one name or label share: no case, outer spaces or width."""
    return unicodedata.normalize("NFKC", text).casefold().strip()


def natural_order(name: str) -> list[str]:
    """A sort key that puts run2 before run10."""
    return [part.zfill(20) if part.isdigit() else part for part in re.split(r"(\d+)", name)]


def is_missing(cell: str) -> bool:
    """Whether a cell among numbers says that there was no reading, as #DIV/0! does too."""
    text = fold(cell)
    return text in NO_NUMBER or (text.startswith("#") and text.endswith(("!", "?")))


def is_plain_number(cell: str) -> bool:
    return len(cell) <= _LONGEST and bool(_PLAIN.fullmatch(cell))


def is_number(cell: str) -> bool:
    cell = cell.strip()
    return is_plain_number(cell) or bool(_HEX.fullmatch(cell) or _match(cell))


def is_moment(cell: str) -> bool:
    """Whether a cell starts with a date or a time of day."""
    return bool(_MOMENT.match(cell.strip()))


def _match(cell: str) -> re.Match[str] | None:
    if not cell.isascii():
        cell = unicodedata.normalize("NFKC", cell).replace("\u2212", "-").replace("\u2019", "'")
    return _NUMBER.fullmatch(cell.strip()) if len(cell) <= _LONGEST else None


def _decimal_mark(digits: str) -> str | None:
    """The decimal mark that these digits prove, if they do."""
    marks = [c for c in digits if c in ".,"]
    if not marks or _EITHER.fullmatch(digits):
        return None
    return _OTHER_MARK[marks[0]] if marks.count(marks[-1]) > 1 else marks[-1]


class Ambiguous(Exception):
    """A number like 1,234, where nothing shows what the comma means."""


@dataclass(frozen=True)
class Spelling:
    """How one column's cells are written."""

    is_text: bool = False
    decimal: str | None = None
    unit: str = ""

    def number(self, cell: str) -> float | None:
        """The cell's value: NaN if it is blank, and None if it is a word."""
        match = _match(cell)
        unit = match and match["unit"]
        if match is None or (unit and unit != self.unit and symbol(unit) != symbol(self.unit)):
            if _HEX.fullmatch(cell.strip()):
                return float(int(cell, 16))
            return math.nan if fold(cell) in NO_LABEL else None
        digits = match["digits"]
        mark = _decimal_mark(digits) or self.decimal
        if mark is None and "," in digits:
            raise Ambiguous
        whole, _, fraction = digits.partition(mark or ".")
        whole = re.sub(r"\D", "", whole)
        value = float(f"{match['sign']}0{whole}.{fraction}{match['exponent'] or ''}")
        return -value if match["open"] or match["minus"] else value


def spellings(rows: Sequence[Sequence[str]]) -> list[Spelling]:
    """Each column's spelling, from a sample. One that proves no decimal mark follows the rest."""
    found = [_spelling(column) for column in zip(*rows, strict=True)]
    marks = {spelling.decimal for spelling in found} - {None}
    usual = marks.pop() if len(marks) == 1 else None
    return [Spelling(s.is_text, s.decimal or usual, s.unit) for s in found]


def _spelling(column: Sequence[str]) -> Spelling:
    if all(map(_PLAIN.fullmatch, map(str.strip, column))):
        if "." not in "".join(column):
            return Spelling()
        proofs = (_decimal_mark(cell.strip().lstrip("+-")) for cell in column)
        return Spelling(decimal=next(filter(None, proofs), None) or _mark_by_size(column))
    cells = [cell for cell in column if not is_missing(cell)]
    matches = [match for match in map(_match, cells) if match]
    units = Counter(match["unit"] or "" for match in matches)
    unit, count = units.most_common(1)[0] if units else ("", 0)
    if 2 * (count + sum(bool(_HEX.fullmatch(cell.strip())) for cell in cells)) <= len(cells):
        return Spelling(is_text=bool(cells))
    marks = Counter(filter(None, (_decimal_mark(match["digits"]) for match in matches)))
    mark = marks.most_common(1)[0][0] if marks else _mark_by_size([m["digits"] for m in matches])
    return Spelling(False, mark, unit)


def _mark_by_size(cells: Sequence[str]) -> str | None:
    """Beside 793, 850 and 912, the mark in 1.234 is for thousands, so the other is for decimals."""
    digits = {cell.strip().lstrip("+-") for cell in cells}
    groups = {cell[-4] for cell in digits if _EITHER.fullmatch(cell)}
    hundreds = sum(len(cell) == 3 and cell.isdigit() for cell in digits)
    return _OTHER_MARK[groups.pop()] if len(groups) == 1 and hundreds >= 3 else None
