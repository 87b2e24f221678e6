"""`microdelta watch` and `teach`."""

import csv
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import Any

import click

import microdelta
from microdelta.board import Board, Seen, Watch
from microdelta.board.asking import NotStopped
from microdelta.board.watching import TEACH_SECONDS, not_live
from microdelta.cli import options
from microdelta.cli.connecting import board_options, given
from microdelta.cli.output import csv_cell, emit, note, progress
from microdelta.summary import output_names

_SECONDS = click.FloatRange(min=0, min_open=True)


@contextmanager
def _beside_the_program(port: str | None) -> Iterator[Board]:
    """Stopping a program never helps here, and --start comes first, since there must be one."""
    try:
        if given("--start"):
            microdelta.connect(port, stop=False, start=True, notify=note, printed=note).close()
        board = microdelta.connect(port, stop=False, notify=note, printed=note)
    except NotStopped as error:
        raise not_live() from error
    with board:
        yield board


@click.command()
@click.argument("name")
@click.option("--rows", type=click.IntRange(min=1), metavar="N", help="Stop after N predictions.")
@click.option("--seconds", type=_SECONDS, metavar="S", help="Or after this long.")
@board_options
def watch(name: str, rows: int | None, seconds: float | None, port: str | None) -> None:
    """Show what a running program predicts with the model NAME, until Ctrl-C.

    On a terminal this is a live plot, and otherwise CSV. The program must call udelta.poll().
    """
    with _beside_the_program(port) as board, suppress(KeyboardInterrupt):
        watched = board.watch(name, rows=rows, seconds=seconds)
        columns = watched.model.conventions.columns(watched.model.inputs)
        header = ["seconds", *columns, *output_names(watched.model), *watched.details]
        cells = _rows(watched)
        if sys.stdout.isatty():
            from microdelta.cli.plot import show

            show(header, cells)
            return
        writer = csv.writer(sys.stdout, lineterminator="\n")
        writer.writerow(map(csv_cell, header))
        for row in cells:
            writer.writerow(map(csv_cell, row))
            sys.stdout.flush()


def _rows(watched: Watch) -> Iterator[list[Any]]:
    outputs, told = len(output_names(watched.model)), False
    for seen in watched:
        if seen.skipped and not told:
            note("The program predicts faster than it can report, so some rows are left out.")
            told = True
        yield _cells(seen, outputs)


def _cells(seen: Seen, outputs: int) -> list[Any]:
    answers = seen.answer if isinstance(seen.answer, list) else [seen.answer] * outputs
    reading = [None if value != value else value for value in seen.reading]
    details = [
        float(f"{value:.5g}") if isinstance(value, float) else value
        for value in seen.details.values()
    ]
    return [seen.seconds, *reading, *answers, *details]


# So that a negative number is an answer, and not an option.
@click.command(context_settings={"ignore_unknown_options": True})
@click.argument("name")
@click.argument("answer")
@click.option(
    "--count", type=click.IntRange(min=1), default=1, metavar="N", help="Readings to learn (1)."
)
@click.option(
    "--seconds",
    type=_SECONDS,
    default=TEACH_SECONDS,
    metavar="S",
    help=f"The longest wait for each ({TEACH_SECONDS}).",
)
@board_options
@options.json_option
def teach(
    name: str, answer: str, count: int, seconds: float, port: str | None, as_json: bool
) -> None:
    """Have a running program learn that its next readings mean ANSWER, and save that.

    ANSWER is a label, or a number for each target between commas; for a model of one class, it is
    `normal`. The program must call udelta.poll().
    """
    if answer.startswith("--"):
        raise click.NoSuchOption(answer)
    with _beside_the_program(port) as board, progress("Teaching") as advance:
        steps = board.teach(name, answer, count=count, seconds=seconds, progress=advance)
    emit(
        as_json,
        {"name": name, "learned": count, "steps": steps},
        f"{name} has learned {count:,} more as {answer}, {steps:,} in all, and saved them.",
    )
