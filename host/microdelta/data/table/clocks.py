"""Columns that count time or rows. They say when a row was taken, not what was measured."""

import re

import numpy as np
from numpy.typing import NDArray

from microdelta.data import units
from microdelta.data.table.columns import NO_WORD, Column, Table
from microdelta_firmware.model.scaling import Floats

TIME = "timestamp"
COUNTER = "row counter"

# These names are enough. The others could be a sensor's (an echo's time, the index finger).
_SURELY_TIME = re.compile(r"time ?stamp|\b(?:date|datetime|unix|utc|millis|micros|uptime)\b")
_MAYBE_TIME = re.compile(
    r"\b(?:time|elapsed|epoch|ticks?|clock|ts|ms|us|secs?|seconds?|minutes?|zeit|temps|tiempo)\b"
)
_MAYBE_COUNTER = re.compile(
    r"\b(?:index|idx|id|row|line|sample|seq|sequence|frame|packet|count|counter|step|no|nr|num|"
    r"number|unnamed)\b|^[#ni]?$"
)
_TIME_OF_DAY = re.compile(r"(\d\d?):(\d\d?)(?::(\d\d?(?:[.,]\d+)?))?")
FEWEST_ROWS = 8  # for values alone to show a clock
EPOCH = 1e9  # seconds since 1970 have been above this since 2001
DAY = 86_400
SECONDS = {"ns": 1e-9, "us": 1e-6, "ms": 1e-3, "s": 1.0, "min": 60.0, "h": 3600.0}


def role(table: Table, column: Column) -> str | None:
    """TIME, COUNTER, or None for a measurement."""
    if column.kind != "number":
        return TIME if column.kind == "date" else None
    name = re.sub(r"(?<=[a-z])(?=[A-Z])|_", " ", column.name).lower()
    if _SURELY_TIME.search(name) or name == "x value":  # as LabVIEW calls it
        return TIME
    head = slice(0, 100_000)
    values = column.numbers[head]
    steps = np.diff(values)[np.diff(table.source[head]) == 0]
    steps = steps[np.isfinite(steps)]
    rises, falls = int((steps > 0).sum()), int((steps < 0).sum())
    rising = rises > 1 and 15 * falls <= rises  # a clock may wrap, or start again
    # An oscilloscope may write its time again beside each channel.
    opening = table.columns[0].numbers[head]
    in_seconds = units.symbol(column.unit) in SECONDS and np.array_equal(values, opening, True)
    if in_seconds or _MAYBE_TIME.search(name) or re.match(r"t\b(?!.*(?:°|\b[CFK]\b))", column.name):
        # It may also start again with each short recording, run newest first, or be shuffled.
        paced = len(steps) >= FEWEST_ROWS and _is_paced(steps)
        if rising or paced or np.median(np.nan_to_num(values)) > EPOCH:
            return TIME
    if _MAYBE_COUNTER.search(name) and (rising or _is_shuffled_count(values, name)):
        return COUNTER
    if not rising or len(steps) < FEWEST_ROWS:
        return None
    first = next((c for c in table.columns if 2 * c.missing < len(table)), None)
    # Named and last, it is the quantity that a calibration steps through.
    swept = column.named and column is table.columns[-1]
    if (steps == 1).mean() > 0.9 and not swept and (values[0] in (0, 1) or column is first):
        return COUNTER
    leads = not column.named and column is first and rises > 0.9 * len(steps)
    return TIME if leads or np.nanmin(values) > EPOCH else None


def _is_paced(steps: Floats) -> bool:
    usual = np.median(steps)
    return bool(usual and np.mean(np.abs(steps - usual) < 0.1 * abs(usual)) > 0.75)


def _is_shuffled_count(values: Floats, name: str) -> bool:
    """Each row has a whole number of its own. Only an ID may leave wide gaps between them."""
    whole = len(values) >= FEWEST_ROWS and np.all(values == np.round(values))
    dense = np.ptp(values) < 2 * len(values) or "id" in name.split()
    return bool(whole and dense and len(np.unique(values)) == len(values))


def gaps(table: Table) -> NDArray[np.bool_]:
    """For each row, whether time jumps or goes back just before it."""
    roles = [(role(table, column), column) for column in table.columns]
    for kind in (TIME, COUNTER):
        clocks = [ticks(column) for found, column in roles if found == kind]
        each = [jumps(clock) for clock in clocks if np.isfinite(clock).any()]
        if each:  # the laptop's clock stalls where the board's does not: trust the steadier
            return min(each, key=np.count_nonzero)
    return np.zeros(len(table), bool)


def ticks(column: Column, rows: slice = slice(None)) -> Floats:
    """A clock as numbers: its own, or seconds where it is written as a time of day."""
    if column.kind == "number" or column.codes is None:
        return column.numbers[rows]
    used, places = np.unique(column.codes[rows], return_inverse=True)
    times = [code != NO_WORD and _TIME_OF_DAY.search(column.words[code]) for code in used.tolist()]
    seconds = [
        int(t[1]) * 3600 + int(t[2]) * 60 + float((t[3] or "0").replace(",", ".")) if t else np.nan
        for t in times
    ]
    clock: Floats = np.array(seconds)[places]
    clock += DAY * np.cumsum(np.diff(clock, prepend=clock[0]) < -DAY / 2)  # past midnight
    return clock


def jumps(clock: Floats) -> NDArray[np.bool_]:
    steps = np.concatenate([[0], clock[1:] - clock[:-1]])
    forward = steps[steps > 0]
    place = int(0.9 * (len(forward) - 1))
    usual = np.partition(forward, place)[place] if len(forward) else np.inf
    found: NDArray[np.bool_] = (steps < 0) | (steps > 3 * usual)
    return found
