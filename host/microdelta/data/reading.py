"""Files and folders into one table."""

import os
from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from microdelta.data import finding, limits
from microdelta.data.cells import NO_LABEL, Spelling, fold, is_missing
from microdelta.data.table.columns import NO_WORD, Column, Source, Table, unnamed
from microdelta.data.text.layout import Unreadable
from microdelta.data.text.opening import open_text
from microdelta.data.text.parsing import NoRows, ParsedFile
from microdelta_firmware.errors import MicrodeltaError
from microdelta_firmware.model.scaling import Ints

Paths = str | os.PathLike[str] | Iterable[str | os.PathLike[str]]
Progress = Callable[[int, int], None]

LARGEST = float(np.finfo(np.float32).max)  # a board holds no more, so loggers mean "none" by it
TRUTHS = {"false": 0.0, "true": 1.0}


def read(
    paths: Paths, *, missing: Iterable[object] = (), progress: Progress | None = None
) -> Table:
    """Read CSV, TSV, .xlsx and serial logs, and folders of them, joining columns by name.

    `missing` holds the values that stand for no reading, such as -200.
    """
    named = [Path(paths)] if isinstance(paths, str | os.PathLike) else [Path(p) for p in paths]
    if not named:
        raise MicrodeltaError("No data was given. Name a file or a folder.")
    notes: list[str] = []
    parsed = _parse_all(finding.find(named, notes), set(named), notes, progress)
    absent = tuple(map(str, [missing] if isinstance(missing, str | int | float) else missing))
    lines = [np.concatenate([piece.line for piece in file.pieces]) for file in parsed]
    pairs = list(zip(parsed, lines, strict=True))
    starts = np.concatenate([_starts(file.restarts, line) for file, line in pairs])
    return Table(
        columns=_join(parsed, absent),
        sources=tuple(Source(file.path, file.rows, file.description) for file in parsed),
        source=np.repeat(np.arange(len(parsed)), [file.rows for file in parsed]),
        line=np.concatenate(lines),
        recording=starts.cumsum() - 1,
        after_gap=np.concatenate([_follows(file.gaps, line) for file, line in pairs]),
        skipped=tuple(skipped for file in parsed for skipped in file.skipped),
        missing=absent,
        notes=tuple(notes),
        from_folder=all(path.is_dir() for path in named),
    )


def _parse_all(
    paths: list[Path], named: set[Path], notes: list[str], progress: Progress | None
) -> list[ParsedFile]:
    sizes = [path.stat().st_size for path in paths]
    total, done, lines = sum(sizes), 0, 0
    parsed = []
    for path, size in zip(paths, sizes, strict=True):

        def advance(share: float, done: int = done, size: int = size) -> None:
            if progress:
                progress(done + int(share * size), total)

        text = open_text(path)
        lines += text.lines
        limits.check("lines", lines)
        try:
            parsed.append(ParsedFile(path, text, advance))
        except Unreadable as error:
            raise MicrodeltaError(f"{path} {error}") from None
        except NoRows as error:
            if path in named or (path == paths[-1] and not parsed):
                raise
            notes.append(f"Left out: {error}")  # a folder may hold notes, or an empty recording
        done += size
    return parsed


def _follows(marks: list[int], line: Ints) -> NDArray[np.bool_]:
    """For each row, whether one of the marked lines comes between it and the row before."""
    before = np.searchsorted(sorted(marks), line)
    return np.diff(before, prepend=before[0]) > 0


def _starts(restarts: list[int], line: Ints) -> NDArray[np.bool_]:
    """The rows of a file that start a recording."""
    starts = _follows(restarts, line)
    if 2 * starts.sum() >= len(line) - 1:  # double spacing
        starts[:] = False
    starts[0] = True
    return starts


def _names(file: ParsedFile) -> list[str]:
    """A name of its own for each column."""
    seen: Counter[str] = Counter()
    names = []
    for index, given in enumerate(file.layout.names):
        name = base = given or unnamed(index)
        while seen[name]:
            seen[base] += 1
            name = f"{base} {seen[base]}"
        seen[name] += 1
        names.append(name)
    return names


def _join(parsed: list[ParsedFile], missing: Sequence[str]) -> tuple[Column, ...]:
    """The columns of all files. A file with no header follows one that has as many columns."""
    headed = {len(f.layout.names): _names(f) for f in reversed(parsed) if any(f.layout.names)}
    rows = sum(file.rows for file in parsed)
    columns: dict[str, Column] = {}
    present: dict[Column, set[Path]] = {}
    start = 0
    for file in parsed:
        names = _names(file)
        if not any(file.layout.names):
            names = headed.get(len(names), names)
        others = {fold(name): name for name in columns.keys() - set(names)}
        limits.check("values", rows * len(columns.keys() | set(names)))
        for index, name in enumerate(names):
            name = name if name in columns else others.pop(fold(name), name)
            if name not in columns:
                named = name != unnamed(index) or bool(file.layout.names[index])
                columns[name] = Column(name, named, file.layout.units[index], np.full(rows, np.nan))
            _copy(file, index, columns[name], start)
            present.setdefault(columns[name], set()).add(file.path)
        start += file.rows
        file.pieces.clear()
    for column, paths in present.items():
        column.absent_from = next((f.path for f in parsed if f.path not in paths), None)
        _mark_missing(column, missing)
    return tuple(column for column in columns.values() if column.named or column.kind != "empty")


def _copy(file: ParsedFile, index: int, column: Column, start: int) -> None:
    unit = file.layout.units[index]
    if unit and column.unit and unit != column.unit:
        column.problem = (
            f'"{column.name}" is in {unit} in {file.path}, but in {column.unit} before.'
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
    column.words += map(str.strip, file.words(index))


def _mark_missing(column: Column, missing: Sequence[str]) -> None:
    values = [Spelling(decimal=".").number(text) for text in missing]
    absent = np.isin(column.numbers, [value for value in values if value is not None])
    column.numbers[absent | (np.abs(column.numbers) >= LARGEST)] = np.nan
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
