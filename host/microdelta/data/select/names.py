"""The labels that the names of files and folders give, and names that only number the takes."""

import re
from collections.abc import Sequence
from pathlib import Path
from urllib.parse import unquote

import numpy as np

from microdelta.data.dataset import Label
from microdelta.data.labels import FOLDER_NAME, count_known
from microdelta.data.table import Column, Table

FEW_NUMBERED = 12  # names such as 3.csv or speed_2.csv that may each be a class
SPLITS = frozenset(["train", "training", "test", "testing", "val", "valid", "validation"])

_ENDING_NUMBERS = re.compile(r"(?:[ _.-]+\d+)+$| ?\(\d+\)$|(?<=[^\W\d_])\d+$")
_LAST_NUMBER = re.compile(r"[ _.-]+\d+$| ?\(\d+\)$")
_OPENING_NUMBERS = re.compile(r"^(?:\d+[ _.-]+)+")
_TAKE_WORDS = (
    "take|trial|rec|record|recording|sample|data|log|datalog|file|test|session|day|capture|"
    "measurement|experiment|exp|batch|rep|subject|user|person|participant|scope|tek|newfile"
)
_TAKE = re.compile(rf"(?i)(?:^|[ _.-]+)(?:{_TAKE_WORDS})[ _#-]?\d+(?![^ _.-])")
_RUN = re.compile(r"(?i)run[ _#-]?\d+")  # a take only if all are: beside walk1, it is a label
# A date with or without its time, a count of seconds since 1970, or a UUID or another hash.
_UNIQUE = re.compile(
    r"(?i)(?<![^ _.-])(?:[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}"
    r"|(?:(?:19|20)\d\d[-_.]?[01]\d[-_.]?[0-3]\d|\d\d[-_.]\d\d[-_.]20\d\d)"
    r"(?:[ _T-]{1,3}\d\d(?:[-_.:h]?\d\d){1,2}Z?)?"
    r"|\d{9,}|(?=\d*[a-f]+\d+[a-f]|[a-f]*\d+[a-f]+\d)[0-9a-f]{6,})(?![^ _.-])"
)
# Edge Impulse names a recording LABEL.ID, where the ID is a count of time in base 32.
_DOT_ID = re.compile(r"\.(?:[^.]*\.)*?(?=\d[a-z0-9]*[a-z]|[a-z]+\d+[a-z])[a-z0-9]{8,}(?:\..*)?$")


def name_column(table: Table, origin: str, known: Sequence[Label] = ()) -> Column:
    """The labels that file or folder names give, as if they were a column."""
    if origin == FOLDER_NAME:
        names = _from_folders([source.path for source in table.sources], known)
    else:
        names = _from_stems([unquote(source.stem) for source in table.sources], known)
    nothing = np.full(len(table), np.nan)
    return Column(origin, True, "", nothing, table.source.astype(np.int32), names)


def are_takes(names: Sequence[str]) -> bool:
    """Whether these labels, one for each file, only tell one recording from the next."""
    distinct = set(names)
    if all(_RUN.fullmatch(name) or not _without_marks(name) for name in distinct):
        return True
    numbered = len({re.sub(r"\d+", "", name) for name in distinct}) == 1
    padded = any(re.search(r"(?<![\d.])0\d+$", name) for name in distinct) and _count_up(names)
    counted = len(distinct) > FEW_NUMBERED or padded
    return numbered and counted and len(distinct) == len(names)


def _without_marks(name: str) -> str:
    """A name without its date, its ID and the number of its take."""
    bare = _TAKE.sub("", _UNIQUE.sub("", _DOT_ID.sub("", name)))
    return name if bare == name else re.sub(r"([ _.-])[ _.-]+", r"\1", bare).strip(" _.-")


def _forms(names: Sequence[str]) -> list[list[str]]:
    """The names from their barest form to their whole one."""
    plain = [_without_marks(name) or name for name in names]
    cut = [[end.sub("", name) or name for name in plain] for end in (_ENDING_NUMBERS, _LAST_NUMBER)]
    return [*cut, plain, list(names)]


def _from_stems(stems: Sequence[str], known: Sequence[Label]) -> list[str]:
    """punch_02 is punch. But in speed_1 and speed_2, the number is all that tells them apart."""
    forms = _forms(stems)
    unnumbered = [_OPENING_NUMBERS.sub("", name) or name for name in forms[0]]
    if known:
        each = zip(*reversed(forms), unnumbered, strict=True)
        return [_first_known(names, known) or names[-2] for names in each]
    if len(set(forms[2])) == 1:  # shake.4k2m9xq1 and shake.4k2n0ab7
        return forms[2]
    names = next(names for names in forms if len(set(names)) > 1)
    return unnumbered if 1 < len(set(unnumbered)) < len(set(names)) == len(names) else names


def _from_folders(paths: Sequence[Path], known: Sequence[Label]) -> list[str]:
    """Each file's folder or, where each take has a folder of its own, the one above."""
    real = {folder: folder.absolute().resolve() for folder in {path.parent for path in paths}}
    folders = [real[path.parent] for path in paths]
    names = [unquote(folder.name) for folder in folders]
    above = [unquote(folder.parent.name) for folder in folders]
    if known:
        each = zip(names, above, *reversed(_forms(names)), strict=True)
        found = [_first_known(own, known) for own in each]
        unknown = _from_folders(paths, ())
        return [name or other for name, other in zip(found, unknown, strict=True)]
    marked = all(_RUN.fullmatch(name) or _without_marks(name) != name for name in names)
    if not marked and not (len(real) == len(paths) and _count_up(names)):
        return names
    if len(set(above)) > 1 and not SPLITS.intersection(map(str.lower, above)):
        return above
    return _from_stems(names, ())


def _count_up(names: Sequence[str]) -> bool:
    """As shake1, shake2 and still1 do. B007 and B014 are kinds, not takes."""
    numbers = [re.search(r"\d{1,9}$", name) for name in names]
    distinct = sorted({int(number[0]) for number in numbers if number})
    return all(numbers) and distinct[0] <= 1 and distinct[-1] - distinct[0] < len(distinct)


def _first_known(names: Sequence[str], known: Sequence[Label]) -> str | None:
    return next((name for name in dict.fromkeys(names) if count_known([name], known)), None)
