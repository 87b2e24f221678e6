"""A plot on the terminal that follows rows as they come: a line for each column."""

import math
import time
from collections import deque
from collections.abc import Iterable, Sequence
from typing import Any

from rich.console import Console
from rich.live import Live
from rich.table import Table
from rich.text import Text

from microdelta.cli.output import printable

_BARS = "▁▂▃▄▅▆▇█"
_COLOURS = ("green", "red", "blue", "yellow", "magenta", "cyan")
_STEP_SECONDS = 0.05  # the plot moves on by a row no more often than this
_TEXT_WIDTH = 52  # of the columns beside it


def show(header: Sequence[str], rows: Iterable[Sequence[Any]]) -> None:
    """The first column is the time. With too many others, the first and the last are shown."""
    console = Console()
    history: deque[Sequence[Any]] = deque(maxlen=max(console.width - _TEXT_WIDTH, 10))
    columns = list(range(1, len(header)))
    if len(columns) > (room := max(console.height - 3, 8)):
        columns = columns[: room - 6] + columns[-6:]
    colours: dict[Any, str] = {}
    due = 0.0
    with Live(Text("Waiting for a prediction..."), console=console, auto_refresh=False) as live:
        live.refresh()
        for row in rows:
            if time.monotonic() < due:
                continue
            due = time.monotonic() + _STEP_SECONDS
            history.append(row)
            table = Table(f"{row[0]:.1f} s", "now", "", "range", box=None)
            for column in columns:
                values = [each[column] for each in history]
                name, now = (Text(_text(cell)) for cell in (header[column], row[column]))
                table.add_row(name, now, *_line(values, colours))
            live.update(table, refresh=True)


def _line(values: list[Any], colours: dict[Any, str]) -> tuple[Text, Text]:
    """Bars for numbers and a colour for each label, with what they stand for."""
    known = [value for value in values if value is not None]
    if all(isinstance(value, float) for value in known):
        finite = [value for value in known if math.isfinite(value)]
        low, high = min(finite, default=0), max(finite, default=0)
        step = (high - low) / (len(_BARS) - 1) or 1
        bars = (_BARS[round((value - low) / step)] if value in finite else " " for value in values)
        return Text("".join(bars), "cyan"), Text(f"{low:.4g} to {high:.4g}" if finite else "")
    for label in known:
        colours.setdefault(label, _COLOURS[len(colours) % len(_COLOURS)])
    strip = Text.assemble(*(" " if label is None else ("█", colours[label]) for label in values))
    key = (Text(_text(label), colours[label]) for label in dict.fromkeys(known))
    return strip, Text(" ").join(key)


def _text(cell: Any) -> str:
    return (
        "" if cell is None else f"{cell:.6g}" if isinstance(cell, float) else printable(str(cell))
    )
