"""Files and folders into one table."""

import os
from collections.abc import Callable, Iterable
from pathlib import Path

from microdelta.data import finding, limits
from microdelta.data.formats import read_file
from microdelta.data.table import Table, sensors
from microdelta.data.table.joining import join
from microdelta.data.table.sheet import NoRows, Sheet
from microdelta_firmware.errors import MicrodeltaError

Paths = str | os.PathLike[str] | Iterable[str | os.PathLike[str]]
Progress = Callable[[int, int], None]


def read(
    paths: Paths, *, missing: Iterable[object] = (), progress: Progress | None = None
) -> Table:
    """Read data files and folders of them, joining columns by name.

    `missing` holds the values that stand for no reading, such as -200.
    """
    named = [Path(paths)] if isinstance(paths, str | os.PathLike) else [Path(p) for p in paths]
    if not named:
        raise MicrodeltaError("No data was given. Name a file or a folder.")
    notes: list[str] = []
    sheets = _read_all(finding.find(named, notes), set(named), notes, progress)
    absent = tuple(map(str, [missing] if isinstance(missing, str | int | float) else missing))
    sheets = sensors.side_by_side(sheets, notes)
    return join(sheets, absent, notes, from_folder=all(path.is_dir() for path in named))


def _read_all(
    paths: list[Path], named: set[Path], notes: list[str], progress: Progress | None
) -> list[Sheet]:
    sizes = [path.stat().st_size for path in paths]
    total, done, lines, rows, values = sum(sizes), 0, 0, 0, 0
    sheets: list[Sheet] = []
    for path, size in zip(paths, sizes, strict=True):

        def advance(share: float, done: int = done, size: int = size) -> None:
            if progress:
                progress(done + int(share * size), total)

        try:
            sheets.append(sheet := read_file(path, advance))
        except NoRows as error:
            if path in named or (path == paths[-1] and not sheets):
                raise
            notes.append(f"Left out: {error}")  # a folder may hold notes, or an empty recording
        else:
            limits.check("lines", lines := lines + sheet.lines)
            limits.check("rows", rows := rows + sheet.rows)
            limits.check("values", values := values + sheet.rows * len(sheet.names))
        advance(1)
        done += size
    return sheets
