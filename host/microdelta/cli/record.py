"""`microdelta record`."""

import math
from pathlib import Path

import click
from rich.console import Console
from rich.live import Live
from rich.text import Text

from microdelta.cli.options import json_option, port_option
from microdelta.cli.output import emit, note
from microdelta.record import Recording, capture, label_folder
from microdelta_firmware.board.link.port import open_line
from microdelta_firmware.errors import MicrodeltaError


@click.command()
@click.option(
    "-o",
    "--output",
    required=True,
    type=click.Path(file_okay=False, path_type=Path),
    help="The folder of recordings. Each label has a folder in it.",
)
@click.option("--label", required=True, help="What is being recorded.")
@click.option("--rows", type=click.IntRange(min=1), help="Stop after this many rows.")
@click.option("--seconds", type=click.FloatRange(min=0, min_open=True), help="Or this long.")
@port_option
@json_option
def record(
    output: Path,
    label: str,
    rows: int | None,
    seconds: float | None,
    port: str | None,
    as_json: bool,
) -> None:
    """Save what the board's own program prints, until Ctrl-C, as a new recording."""
    recording = Recording(output / label_folder(label))
    output.mkdir(parents=True, exist_ok=True)
    note(f"Recording {label!r}. Press Ctrl-C to stop.")
    console = Console(stderr=True)
    with (
        Live(console=console, transient=True, get_renderable=lambda: Text(_count(recording))),
        open_line(port) as line,
    ):
        capture(line, recording, rows or math.inf, seconds or math.inf)
    if recording.ended == "unplugged":
        note("The board was unplugged, or has reset. All that it sent is kept.")
    if not recording.rows:
        found = f"no readings, only {recording.set_aside()!r}" if recording.path else "nothing"
        raise MicrodeltaError(
            f"The board printed {found}. Its main.py should be running, and printing a line of "
            "numbers for each reading. Check that, and --port."
        )
    result = {
        "path": recording.path,
        "label": label,
        "rows": recording.rows,
        "rate": recording.rate,
        "ended": recording.ended,
    }
    emit(as_json, result, f"Saved {recording.path}: {_count(recording)}.")


def _count(recording: Recording) -> str:
    return f"{recording.rows:,} rows, {recording.rate:,.0f} per second"
