"""Sheets one under another, as one table whose columns are joined by name."""

from collections import Counter
from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from microdelta.data import limits, units
from microdelta.data.cells import NO_LABEL, Spelling, fold, is_missing
from microdelta.data.table.columns import NO_WORD, Column, Source, Table, unnamed
from microdelta.data.table.sheet import Sheet
from microdelta_firmware.model.scaling import Ints

LARGEST = float(np.finfo(np.float32).max)  # a board holds no more, so loggers mean "none" by it
# Headings that LabVIEW and oscilloscopes write over nothing.
FILLERS = ("X_Value", "Comment", "Start", "Increment")
TRUTHS = {"false": 0.0, "true": 1.0}


def join(
    sheets: list[Sheet],
    missing: tuple[str, ...] = (),
    notes: Sequence[str] = (),
    from_folder: bool = False,
) -> Table:
    """The sheets' pieces are used up, so that each value is held once."""
    lines = [sheet.line for sheet in sheets]
    pairs = list(zip(sheets, lines, strict=True))
    starts = np.concatenate([_starts(sheet.restarts, line) for sheet, line in pairs])
    return Table(
        columns=_join(sheets, lines, missing),
        sources=tuple(
            Source(s.path, len(line), s.description, s.hertz, s.stem or s.path.stem)
            for s, line in pairs
        ),
        source=np.repeat(np.arange(len(sheets)), list(map(len, lines))),
        line=np.concatenate(lines),
        recording=starts.cumsum() - 1,
        after_gap=np.concatenate([_follows(sheet.gaps, line) for sheet, line in pairs]),
        skipped=tuple(skipped for sheet in sheets for skipped in sheet.skipped),
        missing=missing,
        notes=tuple(notes),
        from_folder=from_folder,
    )


def _follows(marks: list[int], line: Ints) -> NDArray[np.bool_]:
    """For each row, whether one of the marked lines comes between it and the row before."""
    before = np.searchsorted(sorted(marks), line, "right")
    return np.diff(before, prepend=before[0]) > 0


def _starts(restarts: list[int], line: Ints) -> NDArray[np.bool_]:
    """The rows of a file that start a recording."""
    starts = _follows(restarts, line)
    if 2 * starts.sum() >= len(line) - 1:  # double spacing
        starts[:] = False
    starts[0] = True
    return starts


def _names(file: Sheet) -> list[str]:
    """A name of its own for each column."""
    seen: Counter[str] = Counter()
    names = []
    for index, given in enumerate(file.names):
        name = base = given or unnamed(index)
        while seen[name]:
            seen[base] += 1
            name = f"{base} {seen[base]}"
        seen[name] += 1
        names.append(name)
    return names


def _join(parsed: list[Sheet], lines: list[Ints], missing: Sequence[str]) -> tuple[Column, ...]:
    """The columns of all files. A file with no header follows one that has as many columns."""
    headed = {len(f.names): _names(f) for f in reversed(parsed) if any(f.names)}
    rows = sum(map(len, lines))
    columns: dict[str, Column] = {}
    present: dict[Column, set[Path]] = {}
    start = 0
    for file, line in zip(parsed, lines, strict=True):
        names = _names(file)
        if not any(file.names):
            names = headed.get(len(names), names)
        others = {_bare(name): name for name in sorted(columns.keys() - set(names))}
        limits.check("values", rows * len(columns.keys() | set(names)))
        for index, name in enumerate(names):
            name = name if name in columns else others.pop(_bare(name), name)
            if name not in columns:
                named = name != unnamed(index) or bool(file.names[index])
                columns[name] = Column(name, named, "", np.full(rows, np.nan))
            _copy(file, index, columns[name], start)
            if file.spelled:
                columns[name].spellers.append((start, partial(_cells, file.spelled, index, line)))
            present.setdefault(columns[name], set()).add(file.path)
        start += len(line)
        file.pieces.clear()
    for column, paths in present.items():
        column.absent_from = next((f.path for f in parsed if f.path not in paths), None)
        _mark_missing(column, missing)
    return tuple(column for column in columns.values() if not _is_filler(column))


def _is_filler(column: Column) -> bool:
    return column.kind == "empty" and (not column.named or column.name in FILLERS)


def _bare(name: str) -> str:
    return fold(units.split_name(name)[0])


def _cells(spelled: Callable[[int], Sheet], index: int, line: Ints) -> list[str]:
    """One column's cells on these lines, as the file spells them."""
    sheet = spelled(index)
    codes = np.concatenate([piece.codes[index] for piece in sheet.pieces])
    cells: list[str] = np.array(sheet.words[index], object)[codes].tolist()
    return [cells[row] for row in sheet.line[:-1].searchsorted(line).tolist()]


def _copy(file: Sheet, index: int, column: Column, start: int) -> None:
    unit = file.units[index] or units.split_name(file.names[index])[1]
    column.unit = column.unit or unit
    if units.differ(unit, column.unit):
        column.problem = (
            f'"{column.name}" is in {unit} in {file.path}, but in {column.unit} before. '
            "Convert the files to one unit."
        )
    column.problem = column.problem or file.problems.get(index)
    for piece in file.pieces:
        rows = slice(start, start + len(piece.line))
        column.numbers[rows] = piece.numbers[:, index]
        if index in piece.codes:
            if column.codes is None:
                column.codes = np.full(len(column.numbers), NO_WORD, np.int32)
            codes = piece.codes[index]
            column.codes[rows] = np.where(codes == NO_WORD, NO_WORD, codes + len(column.words))
        start = rows.stop
    column.words += map(str.strip, file.words.get(index, ()))


def _mark_missing(column: Column, missing: Sequence[str]) -> None:
    values = [Spelling(decimal=".").number(text) for text in missing]
    absent = np.isin(column.numbers, [value for value in values if value is not None])
    column.numbers[absent | ~(np.abs(column.numbers) < LARGEST)] = np.nan
    if column.codes is None:
        return
    blank = NO_LABEL | set(map(fold, missing))
    folded = list(map(fold, column.words))
    # Only the whole column shows whether "none" is a label, or stands where a number would.
    if np.isfinite(column.numbers).any() or all(map(is_missing, folded)):
        blank |= set(filter(is_missing, folded))
    column.codes[np.isin(column.codes, [i for i, w in enumerate(folded) if w in blank])] = NO_WORD
    if set(folded) - blank <= TRUTHS.keys():  # a switch: both a word and a number
        truths = np.array([TRUTHS.get(word, np.nan) for word in folded])
        column.numbers[column.worded] = truths[column.codes[column.worded]]
