"""How many readings a second each file holds, from what it states or from its clock."""

import math
import re

import numpy as np

from microdelta.data import units
from microdelta.data.conventions import Rate
from microdelta.data.table import clocks
from microdelta.data.table.columns import Column, Table
from microdelta_firmware.errors import MicrodeltaError
from microdelta_firmware.model.scaling import Floats, Ints

# As logarithms of ratios. 44.1 and 48 kHz differ; a sensor's own 100 and 104 Hz do not.
STATED_SLACK, MEASURED_SLACK = 0.02, 0.08
FASTEST = 1e15
SAMPLED_ROWS = 20_000  # of each file


def of_files(table: Table) -> list[Rate | None]:
    """None for a file with no clock, or with no steady rate."""
    timed = [column for column in table.columns if clocks.role(table, column) == clocks.TIME]
    timed.sort(key=lambda column: column.kind != "number")  # a board's clock, then a laptop's
    rates: list[Rate | None] = []
    start = 0
    for source in table.sources:
        rows = slice(start, start + min(source.rows, SAMPLED_ROWS))
        start += source.rows
        if source.hertz and 1 / FASTEST < source.hertz < FASTEST:
            rates.append(Rate(source.hertz, STATED_SLACK))
            continue
        each = (_measured(c, clocks.ticks(c, rows), table.recording[rows]) for c in timed)
        rates.append(min(filter(None, each), key=_vagueness, default=None))
    return rates


def _vagueness(rate: Rate) -> tuple[float, bool]:
    return round(rate.slack, 2), rate.assumed


def common(table: Table, notes: list[str]) -> Rate | None:
    """The rate of all the files, with slack enough for each of them."""
    rates = {s: rate for s, rate in zip(table.sources, of_files(table), strict=True) if rate}
    if not rates:
        return None
    order = sorted(rates, key=lambda source: rates[source].hertz)
    slow, usual, fast = (rates[order[place]] for place in (0, len(order) // 2, -1))
    if not slow.differs(fast):
        slack = max(usual.slack, *(usual.distance(rate) for rate in (slow, fast)))
        return Rate(float(f"{usual.hertz:.6g}"), round(slack, 3), usual.assumed)
    mixed = f"{order[0].path} has readings at {slow}, and {order[-1].path} at {fast}."
    if order[0].hertz and order[-1].hertz:
        raise MicrodeltaError(f"{mixed} A model takes one rate: convert the files to it.")
    # People's boards differ, and a model that has seen both rates can serve both.
    notes.append(f"{mixed} The model takes any rate between, and would do better with one.")
    middle, half = math.sqrt(slow.hertz * fast.hertz), math.log(fast.hertz / slow.hertz) / 2
    return Rate(float(f"{middle:.6g}"), round(half + MEASURED_SLACK, 3), usual.assumed)


def _measured(column: Column, clock: Floats, recording: Ints) -> Rate | None:
    """From the mean step, since a laptop stamps rows in bursts and a coarse clock stands still."""
    steps = clock[1:] - clock[:-1]
    steps = steps[(recording[1:] == recording[:-1]) & ~clocks.jumps(clock)[1:] & np.isfinite(steps)]
    moves = np.count_nonzero(steps)
    if moves < clocks.FEWEST_ROWS - 1:
        return None
    step = float(steps.mean())
    doubt = 2 * float(steps.std()) / step / math.sqrt(len(steps))  # of the mean, as a share
    if not doubt < 0.3:
        return None
    stated = _seconds_a_tick(column, float(np.fmax.reduce(clock)))
    # A clock in whole numbers counts the coarsest unit in which a step is at most a second.
    thousands = min(3, max(1, math.ceil(math.log10(step / 1.01) / 3)))
    assumed = 1.0 if step < 1 or np.any(steps % 1) else 1000.0**-thousands
    hertz = 1 / (step * (stated or assumed))
    return Rate(hertz, MEASURED_SLACK + doubt, not stated) if hertz < FASTEST else None


def _seconds_a_tick(column: Column, typical: float) -> float | None:
    if column.kind != "number":
        return 1.0
    words = re.findall(r"[A-Zµμ]?[a-z]+|[A-Z]+", column.name)
    for unit in map(units.symbol, [column.unit, *words]):
        if unit in clocks.SECONDS:
            return clocks.SECONDS[unit]
    since_1970 = (1.0, 1e-3, 1e-6, 1e-9)
    return next((tick for tick in since_1970 if 1 < typical * tick / clocks.EPOCH < 4), None)
