"""All that was understood of a table, as plain values."""

from typing import Any

import numpy as np

from microdelta.data.select.choice import Choice
from microdelta.data.select.inputs import why_not_input
from microdelta.data.select.selection import Names, choose
from microdelta.data.table import Column, Skipped, Table, rates
from microdelta_firmware.errors import MicrodeltaError

EXAMPLES = 3


def overview(
    table: Table,
    *,
    target: Names = None,
    inputs: Names = None,
    task: str | None = None,
    window: int | str | None = None,
) -> dict[str, Any]:
    """The table, and what `select` would make of it. Where that would fail, `problem` says why."""
    choice, problem, counts, notes = None, None, {}, list(table.notes)
    try:
        choice = choose(table, target, inputs, task, window)
        dataset = choice.dataset()
        told = choice.losses()  # below, in full
        notes = [note for note in dataset.notes if note not in told]
        if dataset.labels and dataset.y is not None:
            counts = dict(zip(dataset.labels, np.bincount(dataset.y).tolist(), strict=True))
    except MicrodeltaError as error:
        if target or inputs:
            raise
        problem = str(error)
    uses = _uses(choice)
    return {
        "rows": len(table),
        "columns": table.names,
        "skipped": list(map(_line, table.skipped)),
        "recordings": int(table.recording[-1]) + 1,
        "files": [
            {"path": str(source.path), "rows": source.rows, "format": source.description}
            | {"rate": rate and rate.hertz}
            for source, rate in zip(table.sources, rates.of_files(table), strict=True)
        ],
        "column_details": [_column(table, column, uses.get(column)) for column in table.columns],
        "inputs": [column.name for column in _inputs(choice)] if choice else [],
        "targets": [column.name for column in choice.targets] if choice else [],
        "task": choice and ("classify" if choice.classify else "regress"),
        "labels": counts,
        "usable_rows": int(choice.complete.sum()) if choice else 0,
        "incomplete": list(map(_line, choice.left_out())) if choice else [],
        "notes": notes,
        "problem": problem,
    }


def _inputs(choice: Choice) -> list[Column]:
    return list(dict.fromkeys(column.origin or column for column in choice.inputs))


def _uses(choice: Choice | None) -> dict[Column, str]:
    if choice is None:
        return {}
    kind = "target: a class" if choice.classify else "target: a quantity"
    return dict.fromkeys(_inputs(choice), "input") | dict.fromkeys(choice.targets, kind)


def _line(line: Skipped) -> dict[str, Any]:
    return {"file": line.file, "line": line.line, "reason": line.reason, "text": line.text}


def _column(table: Table, column: Column, use: str | None) -> dict[str, Any]:
    reason = None if use else why_not_input(table, column)
    numeric = column.kind == "number"
    codes = () if column.codes is None else column.codes[column.worded][:1000].tolist()
    return {
        "name": column.name,
        "kind": column.kind,
        "unit": column.unit,
        "use": use or (f"unused: {reason}" if reason else "unused"),
        "missing": column.missing,
        "min": float(np.nanmin(column.numbers)) if numeric else None,
        "max": float(np.nanmax(column.numbers)) if numeric else None,
        "examples": list(dict.fromkeys(column.words[code] for code in codes))[:EXAMPLES],
    }
