"""All that commands print. Results go to standard output; notes and progress to standard error."""

import json
import math
import sys
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import Any

import click

FORMULA_STARTS = ("=", "+", "-", "@", "\t", "\r")


def printable(text: str, keep: str = "") -> str:
    """Text with its control characters spelled out, so that it cannot drive a terminal."""
    if text.isprintable():
        return text
    return "".join(c if c.isprintable() or c in keep else repr(c)[1:-1] for c in text)


def say(text: str = "") -> None:
    """One line of a result."""
    click.echo(printable(text))


def note(text: str) -> None:
    """One line beside the result: a warning, or what is happening."""
    click.echo(printable(text), err=True)


def emit(as_json: bool, result: Mapping[str, Any], *lines: str) -> None:
    """A command's result: one JSON object, or the lines for a person."""
    if as_json:
        click.echo(json.dumps(_plain(result)))
    else:
        for line in lines:
            say(line)


def csv_cell(cell: object) -> object:
    """A spreadsheet runs a cell that starts like a formula, unless an apostrophe comes first."""
    if not (isinstance(cell, str) and cell.startswith(FORMULA_STARTS)):
        return cell
    from microdelta.data.cells import is_plain_number  # loads NumPy

    return cell if is_plain_number(cell) else f"'{cell}"


def table(header: Sequence[str], rows: Iterable[Sequence[object]]) -> list[str]:
    """Lines of aligned columns. No cell is cut short, whatever the terminal's width."""
    from rich.cells import cell_len, set_cell_size

    cells = [[printable(str(cell)) for cell in row] for row in (header, *rows)]
    widths = [max(map(cell_len, column)) for column in zip(*cells, strict=True)]
    return ["  ".join(map(set_cell_size, row, widths)).rstrip() for row in cells]


@contextmanager
def progress(description: str) -> Iterator[Callable[[int, int], None]]:
    """A bar on a terminal, moved by calling the result with (done, total)."""
    if not sys.stderr.isatty():
        yield lambda done, total: None
        return
    from rich.console import Console
    from rich.markup import escape
    from rich.progress import Progress

    with Progress(console=Console(stderr=True), transient=True, redirect_stdout=False) as bar:
        task = bar.add_task(escape(printable(description)), total=None)
        yield lambda done, total: bar.update(task, completed=done, total=total)


def _plain(value: Any) -> Any:
    """What strict JSON can hold: no NumPy types, no NaN, no paths."""
    if hasattr(value, "tolist"):
        value = value.tolist()
    if isinstance(value, Mapping):
        return {str(key): _plain(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [_plain(item) for item in value]
    if isinstance(value, float):
        return value if math.isfinite(value) else None
    return value if isinstance(value, str | int | None) else str(value)
