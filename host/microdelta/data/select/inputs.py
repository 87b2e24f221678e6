"""The columns that are inputs unless the user names others."""

import re

import numpy as np

from microdelta.data.cells import fold
from microdelta.data.select import words
from microdelta.data.select.targets import is_remarks
from microdelta.data.table import Column, Table, clocks, listing
from microdelta.data.table.columns import LABEL_NAMES
from microdelta_firmware.errors import MicrodeltaError

GAPS = 0.05  # the share of its rows that a text column may lack, since each costs the whole row
_WHO = re.compile(
    r"(?<![a-z])(?:id|user|subject|person|participant|operator|name|file|filename|session|run|"
    r"take|trial|batch|split|set|day)(?![a-z])"
)


def default_inputs(
    table: Table, targets: list[Column], classify: bool, only_numbers: bool, notes: list[str]
) -> list[Column]:
    reasons = {c: why_not_input(table, c) for c in table.columns if c not in targets}
    for column in reasons:
        if column.kind == "text" and not reasons[column]:
            gives_away = classify and _foretells(column, targets[0])
            reasons[column] = "text" if only_numbers else "a label" if gives_away else None
    inputs = [column for column, reason in reasons.items() if reason is None]
    if not inputs:  # a sweep of one value looks like a counter
        inputs = [c for c, why in reasons.items() if why == clocks.COUNTER or not c.named]
        inputs = [column for column in inputs if column.kind == "number"][-1:]
    if not inputs:
        found = listing([f"{column.name} ({reason})" for column, reason in reasons.items()])
        raise MicrodeltaError(
            f"{table.title} has no column of readings beside the target"
            + (f": {found}. Name the inputs with --inputs." if found else ".")
        )
    unused = [f"{c.name} ({reason})" for c, reason in reasons.items() if c not in inputs]
    if unused:
        notes.append(f"Not inputs, unless --inputs names them: {listing(unused)}.")
    return inputs


def why_not_input(table: Table, column: Column) -> str | None:
    """Why a column is no input by default, or None if it is one."""
    role = clocks.role(table, column)
    if role or column.kind == "empty":
        return role or column.kind
    also_measured = {"target", "activity"} if column.kind == "number" else set()
    if fold(column.name) in LABEL_NAMES - also_measured:
        return "a label"
    if column.kind == "text" and not _is_a_setting(column):
        return "text"
    return "mostly missing" if 2 * column.missing > len(table) else None


def _is_a_setting(column: Column) -> bool:
    """Whether a text column says something of each row that a board could know too.

    A few values that come and go do. Who was recorded, or in which batch, does not.
    """
    assert column.codes is not None
    if not column.named or is_remarks(column) or _WHO.search(fold(column.name)):
        return False
    if column.missing > GAPS * len(column.codes):
        return False
    values = words.count(column)
    if not 1 < values <= min(words.FEW_WORDS, len(column.codes) / 4):
        return False
    spelled = np.unique(column.words, return_inverse=True)[1][column.codes[column.worded]]
    return bool(np.count_nonzero(np.diff(spelled)) >= values)


def _foretells(column: Column, target: Column) -> bool:
    """Whether a text column all but repeats the class, as a kind of failure does for `failed`."""
    rows = np.flatnonzero(column.worded & (target.worded | np.isfinite(target.numbers)))[:100_000]
    (given, values), (wanted, classes) = (words.encode(c, rows, ()) for c in (column, target))
    counts = np.zeros((len(values), len(classes)), np.int64)
    np.add.at(counts, (given, wanted), 1)
    errors = len(rows) - counts.max(axis=1, initial=0).sum()
    return bool(errors <= 0.1 * (len(rows) - counts.sum(axis=0).max(initial=0)))
