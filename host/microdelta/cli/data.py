"""`microdelta data`."""

from collections.abc import Iterator, Sequence
from itertools import groupby
from pathlib import Path
from typing import Any

import click
import numpy as np

from microdelta.cli.inputs import load_table
from microdelta.cli.options import data_argument, json_option
from microdelta.cli.output import emit, table
from microdelta.cli.training_options import column_options
from microdelta.data.conventions import Rate
from microdelta.data.select.overview import overview
from microdelta.data.table import listing


@click.command()
@data_argument
@column_options
@json_option
def data(paths: tuple[Path, ...], missing: tuple[str, ...], as_json: bool, **choices: Any) -> None:
    """Show how files or folders are read, what `train` would make of them, and what is skipped."""
    found = overview(load_table(paths, missing), **choices)
    emit(as_json, found, *(() if as_json else _lines(found)))


def _lines(found: dict[str, Any]) -> Iterator[str]:
    columns = len(found["columns"])
    yield f"{found['rows']:,} rows, {columns:,} column{'s' * (columns != 1)}" + (
        f", {found['recordings']:,} recordings" if found["recordings"] > 1 else ""
    )
    formats: dict[str, list[str]] = {}
    for file in found["files"]:
        formats.setdefault(file["format"], []).append(file["path"])
    yield from (f"{listing(paths, 2)}: {name}" for name, paths in formats.items())
    if rates := sorted(file["rate"] for file in found["files"] if file["rate"]):
        ends = dict.fromkeys(str(Rate(rate, 0)) for rate in (rates[0], rates[-1]))
        yield f"Readings at {' to '.join(ends)}"
    yield ""
    header = ("column", "holds", "use", "missing", "values")
    yield from table(header, map(_column, found["column_details"]))
    if found["labels"]:
        yield ""
        yield from table(("label", "rows"), ((k, f"{n:,}") for k, n in found["labels"].items()))
    yield from _skipped("Skipped lines", found["skipped"])
    yield from _skipped("Incomplete rows, which training leaves out", found["incomplete"])
    yield ""
    yield from found["notes"]
    if found["problem"]:
        yield f"Training would stop: {found['problem']}"
    else:
        yield f"Training would use {found['usable_rows']:,} rows."


def _column(column: dict[str, Any]) -> tuple[object, ...]:
    if column["kind"] == "number":
        ends = (np.format_float_positional(column[end], 6, trim="-") for end in ("min", "max"))
        values = f"{' to '.join(ends)} {column['unit']}"
    else:
        values = ", ".join(example[:30] for example in column["examples"])
    return column["name"], column["kind"], column["use"], f"{column['missing']:,}", values


def _skipped(title: str, lines: Sequence[dict[str, Any]]) -> Iterator[str]:
    """Every line, with neighbours that share a reason on one row."""
    if lines:
        yield from ("", f"{title} ({len(lines):,}):")
    for file, own in groupby(lines, key=lambda line: line["file"]):
        yield f"  {file}"
        runs = groupby(enumerate(own), key=lambda p: (p[1]["line"] - p[0], *_cause(p[1])))
        for (_, reason, text), run in runs:
            first, *rest = (line["line"] for _, line in run)
            place = f"lines {first}-{rest[-1]}" if rest else f"line {first}"
            yield f"    {place}: {reason}" + (f": {text}" if text else "")


def _cause(line: dict[str, Any]) -> tuple[str, str]:
    return line["reason"], line["text"]
