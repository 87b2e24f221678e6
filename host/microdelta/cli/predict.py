"""`microdelta predict`."""

import csv
import io
import sys
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import click
import numpy as np
from numpy.typing import NDArray

from microdelta.cli import options
from microdelta.cli.connecting import board_options, connect
from microdelta.cli.inputs import explained, load_table
from microdelta.cli.output import csv_cell, emit, note, printable, progress
from microdelta.data.select.matching import match
from microdelta.model import Model, load
from microdelta.summary import output_names

USUALLY_UNFAMILIAR = 0.05  # a share of the rows that is not worth a note


@click.command()
@options.model_argument
@options.data_argument
@board_options
@options.name_option
@click.option(
    "--confidence",
    is_flag=True,
    help="Add how sure the model is, 0 to 1; for anomalies, the score and what is most unusual.",
)
@click.option("--features", is_flag=True, help="Add the features of each window.")
@options.missing_option
@options.json_option
def predict(
    model_path: Path,
    paths: tuple[Path, ...],
    port: str | None,
    name: str | None,
    confidence: bool,
    features: bool,
    missing: tuple[str, ...],
    as_json: bool,
) -> None:
    """Print a prediction for each row, as CSV. With --port, the deployed model makes them.

    A row that lacks a reading gets an empty prediction, so the output stays in line with DATA.
    """
    model = load(model_path)
    if confidence and port:
        raise click.UsageError("--confidence does not go with --port.")
    table = load_table(paths, [*model.missing, *missing])
    choice = match(table, model, need_targets=False)
    samples = explained(model.feed.samples(choice.dataset()))
    predicted = _predict(model, name or model_path.stem, samples.x, port).reshape(len(samples), -1)
    if port is None and "confidence" in model.task.SURENESS:
        _note_unfamiliar(model, samples.x)
    names = output_names(model)
    columns = list(predicted.T)
    if confidence:
        for title, method in model.task.SURENESS.items():
            values = getattr(model, method)(samples.x)
            names.append(title)
            columns.append(values if values.dtype == object else values.round(4))
    if features:
        names += model.feature_names
        columns += list(model.features(samples.x).T)
    if model.feed.KEEPS_LINES:
        columns = [_spread(column, choice.complete) for column in columns]
    else:
        names.append("file")
        columns.append(np.array([str(s.path) for s in table.sources], object)[samples.source])
    if as_json:
        rows = np.array(columns, object).T
        emit(True, {"rows": len(rows), "columns": names, "predictions": rows})
    else:
        _write_csv(names, columns)


def _predict(model: Model, name: str, x: NDArray[Any], port: str | None) -> NDArray[Any]:
    if port is None:
        predicted = model.predict(x)
    else:
        with connect(port) as board, progress("Predicting") as advance:
            predicted = board.predict(model, x, name=name, progress=advance)
    return model.task.printable(predicted)


def _note_unfamiliar(model: Model, x: NDArray[Any]) -> None:
    count = len(x) - int(model.familiar(x).sum())
    if count > USUALLY_UNFAMILIAR * len(x):
        note(
            f"{count:,} of {len(x):,} {model.feed.SAMPLES} are unfamiliar: unlike all that the "
            "model has learned, so their answers are guesses. --confidence gives them 0."
        )


def _spread(values: NDArray[Any], complete: NDArray[np.bool_]) -> NDArray[Any]:
    column = np.full(len(complete), None, object)
    column[complete] = values
    return column


def _write_csv(names: Sequence[str], columns: Sequence[NDArray[Any]]) -> None:
    """In UTF-8 whatever the locale, as data files are read."""
    text = io.StringIO()
    writer = csv.writer(text, lineterminator="\n")
    writer.writerow(map(csv_cell, names))
    writer.writerows(zip(*(map(csv_cell, column.tolist()) for column in columns), strict=True))
    output = text.getvalue()
    shown = printable(output, keep="\n") if sys.stdout.isatty() else output
    click.echo(shown.encode(errors="surrogateescape"), nl=False)
