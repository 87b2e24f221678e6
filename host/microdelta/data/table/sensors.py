"""One recording that was saved as a file for each sensor, put side by side again."""

import re
from dataclasses import replace
from pathlib import Path

import numpy as np

from microdelta.data.cells import fold
from microdelta.data.table import clocks
from microdelta.data.table.columns import NO_WORD, Column, Table, listing
from microdelta.data.table.joining import join
from microdelta.data.table.sheet import Piece, Sheet
from microdelta_firmware.errors import MicrodeltaError
from microdelta_firmware.model.scaling import Floats, Ints

_SENSOR = re.compile(
    r"(?i)(?<![a-z])(?:(?:total|linear|watch)[ _]?)?(?:acc(?:el(?:erometer|eration)?)?|"
    r"gyr(?:o(?:scope)?)?|mag(?:netometer)?|gravity|orientation|barometer|compass)"
    r"(?:[ _]?uncalibrated)?(?![a-z])"
)
_CLOCK_NAME = re.compile(r"(?i)time|millis|micros|second|date|^ts?$")


def side_by_side(sheets: list[Sheet], notes: list[str]) -> list[Sheet]:
    """The sheets, with one in place of each group that holds the sensors of one recording."""
    folders: dict[Path, list[Sheet]] = {}
    for sheet in sheets:
        folders.setdefault(sheet.path.parent, []).append(sheet)
    merged: dict[Path, Sheet | None] = {}
    for group in (group for own in folders.values() for group in _groups(own)):
        if not merged:
            names = listing([sheet.path.name for sheet in group], 6)
            notes.append(f"Sensors of one recording, joined on time: {names}.")
        merged |= dict.fromkeys(sheet.path for sheet in group)
        merged[group[0].path] = _merge(group)
    return [each for each in (merged.get(sheet.path, sheet) for sheet in sheets) if each]


def _take(sheet: Sheet) -> str:
    """walk_1 for walk_1_gyro.csv, and nothing for Gyroscope.csv."""
    return re.sub(r"([ _.-])[ _.-]+", r"\1", _SENSOR.sub("", sheet.path.stem)).strip(" _.-")


def _groups(sheets: list[Sheet]) -> list[list[Sheet]]:
    """Within one folder: files named after sensors, or with only their clocks in common."""
    takes: dict[str, list[Sheet]] = {}
    for sheet in sheets:
        if _SENSOR.search(sheet.path.stem):
            takes.setdefault(_take(sheet), []).append(sheet)
    if "" in takes:  # the folder is one recording, and its other sensors keep the same clock
        clock = set(filter(_CLOCK_NAME.search, takes[""][0].names))
        own = set(takes[""][0].names)
        others = (sheet for sheet in sheets if not _SENSOR.search(sheet.path.stem))
        takes[""] += [s for s in others if clock and clock <= set(s.names) != own]
    groups = [group for group in takes.values() if len(group) > 1]
    if groups or len(sheets) < 2 or not all(any(map(_CLOCK_NAME.search, s.names)) for s in sheets):
        return groups
    measured = [fold(n) for sheet in sheets for n in sheet.names if not _CLOCK_NAME.search(n)]
    return [sheets] if len(set(measured)) == len(measured) >= len(sheets) else []


def _merge(group: list[Sheet]) -> Sheet:
    """The rows of the fastest sensor, each with the others' nearest readings."""
    tables = [join([sheet]) for sheet in group]
    timed = [[c for c in t.columns if clocks.role(t, c) == clocks.TIME] for t in tables]
    # Two sensors at one rate differ by a few rows, which must not change the choice.
    base = next(i for i, t in enumerate(tables) if len(t) > 0.9 * max(map(len, tables)))
    parts = [(column.name, column, np.arange(len(tables[base]))) for column in timed[base]]
    measured = [
        [c for c in t.columns if c not in own] for t, own in zip(tables, timed, strict=True)
    ]
    names = [fold(column.name) for own in measured for column in own]
    for sheet, table, own, columns in zip(group, tables, timed, measured, strict=True):
        rows = _partners(tables[base], timed[base], table, own)
        sensor = _SENSOR.search(sheet.path.stem)
        prefix = f"{sensor[0] if sensor else sheet.path.stem} " * (len(set(names)) < len(names))
        parts += [(prefix + column.name, column, rows) for column in columns]
    piece = Piece(tables[base].line, np.empty((len(tables[base]), len(parts)), order="F"))
    for index, (_, column, rows) in enumerate(parts):
        piece.numbers[:, index] = np.where(rows < 0, np.nan, column.numbers[rows])
        if column.codes is not None:
            piece.codes[index] = np.where(rows < 0, NO_WORD, column.codes[rows])
    columns = [column for _, column, _ in parts]
    return replace(
        group[base],
        description=f"{group[base].description}, with {len(group) - 1} more beside it",
        names=[name for name, _, _ in parts],
        units=[column.unit for column in columns],
        pieces=[piece],
        words={index: columns[index].words for index in piece.codes},
        problems={index: c.problem for index, c in enumerate(columns) if c.problem},
        skipped=[line for sheet in group for line in sheet.skipped],
        stem=_take(group[0]),
        spelled=None,
    )


def _partners(base: Table, times: list[Column], other: Table, own: list[Column]) -> Ints:
    """For each row of `base`, the row of `other` that was taken at its time, or -1."""
    if other is base or (not times and not own and len(base) == len(other)):
        return np.arange(len(base))
    shared = [(a, b) for a in times for b in own if fold(a.name) == fold(b.name)]
    for mine, theirs in shared or list(zip(times, own, strict=False)):
        rows = _nearest(clocks.ticks(mine), clocks.ticks(theirs))
        if 2 * np.count_nonzero(rows >= 0) >= len(rows):
            return rows
    raise MicrodeltaError(
        f"{base.title} and {other.title} seem to be two sensors of one recording, but have no "
        "times in common to join them on. Give both one clock, or name only one sensor's files."
    )


def _nearest(wanted: Floats, times: Floats) -> Ints:
    order = np.argsort(times, kind="stable")[: np.count_nonzero(np.isfinite(times))]
    if len(order) < 2:
        return np.full(len(wanted), -1)
    times = times[order]
    if np.array_equal(wanted, times):  # a coarse clock gives several rows one time
        return order
    places = np.searchsorted((times[1:] + times[:-1]) / 2, wanted)
    reach = 2 * np.quantile(np.diff(times), 0.9, method="higher")
    return np.where(np.abs(times[places] - wanted) <= reach, order[places], -1)
