"""Files that state their own layout: a module for each format, and the table that finds it."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from pathlib import Path

from microdelta.data import limits
from microdelta.data.formats import (
    acquisition,
    arff,
    json_tables,
    labview,
    npy,
    scopes,
    wav,
    workbook,
)
from microdelta.data.formats.foreign import refuse_foreign
from microdelta.data.table.sheet import Sheet
from microdelta.data.text.opening import Text

# Formats with no lines. Each module has `recognises(path, content)` and `read(path, content)`.
WHOLE_FILES = (wav, npy, acquisition)
# Text whose first lines say how its rows are laid out.
STATED_LAYOUTS = (labview.layout, arff.layout, scopes.layout)
# What is read from a folder.
SUFFIXES = (
    *(".csv", ".tsv", ".txt", ".log", ".dat", ".jsonl"),
    *(".wav", ".npy", ".json", ".lvm", ".arff", *workbook.SUFFIXES),
)


def is_data(path: Path) -> bool:
    """Whether a file that was found in a folder is to be read."""
    suffix = path.suffix.lower()
    if suffix not in SUFFIXES or not path.is_file():
        return False
    if suffix != ".json":
        return True
    with path.open("rb") as file:  # most JSON beside data holds settings
        return acquisition.recognises(path, file.read(acquisition.OPENING))


def read_file(
    path: Path, advance: Callable[[float], None] = lambda share: None, spelled: int | None = None
) -> Sheet:
    """`advance` is told what share is done. The column `spelled` keeps its numbers as words."""
    with path.open("rb") as file:
        content = file.read(-1 if path.is_file() else limits.LIMITS["bytes"] + 1)
    limits.check("bytes", len(content), path)
    if path.suffix.lower() in workbook.SUFFIXES:
        return _converted(path, *workbook.sheet_as_csv(path, content), advance)
    for module in WHOLE_FILES:
        if module.recognises(path, content):
            whole: Sheet = module.read(path, content)
            return whole
    if table := json_tables.as_csv(path, content):
        return _converted(path, table, "JSON", advance)
    refuse_foreign(path, content)
    sheet = Text(path, content, STATED_LAYOUTS, advance, spelled).read()
    if path.is_file():
        sheet.spelled = partial(read_file, path, lambda share: None)
    else:  # a pipe gives its bytes only once
        sheet.spelled = lambda column: Text(path, content, STATED_LAYOUTS, spelled=column).read()
    return sheet


def _converted(path: Path, table: bytes, title: str, advance: Callable[[float], None]) -> Sheet:
    sheet = Text(path, table, (), advance).read()
    return replace(
        sheet,
        description=f"{title}, {sheet.description.partition(', ')[2]}",
        spelled=lambda column: Text(path, table, spelled=column).read(),
    )
