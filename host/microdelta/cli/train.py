"""`microdelta train`."""

import time
from collections.abc import Iterator
from dataclasses import asdict
from pathlib import Path
from typing import Any

import click

from microdelta import data
from microdelta.cli import uneven
from microdelta.cli.inputs import explained, load_table
from microdelta.cli.options import FILE, check_output, data_argument, json_option
from microdelta.cli.output import emit, note, progress, table
from microdelta.cli.training_options import column_options, training_options
from microdelta.data.table import listing
from microdelta.fitting import fit
from microdelta.model import Model
from microdelta.summary import describe, further_errors, validation_scores
from microdelta.training.options import Options


@click.command()
@data_argument
@click.option("-o", "--output", required=True, type=FILE, help="The model file to write.")
@column_options
@training_options
@json_option
def train(
    paths: tuple[Path, ...],
    output: Path,
    target: str | None,
    inputs: str | None,
    task: str | None,
    missing: tuple[str, ...],
    as_json: bool,
    **settings: Any,
) -> None:
    """Train a model on files or folders of data, and convert it to fixed point."""
    options = Options(**{name: value for name, value in settings.items() if value is not None})
    check_output(output, paths)
    dataset = data.select(
        load_table(paths, missing),
        target=target,
        inputs=inputs,
        task=task,
        window=options.window,
        lags=options.lags,
    )
    explained(dataset)
    with progress("Training") as advance:
        started = time.perf_counter()
        model = fit(dataset, options, advance, task)
        seconds = time.perf_counter() - started
    model.save(output)
    history = model.history
    notes = [*filter(None, [history.note, _doubt(model)])]
    for line in notes:
        note(line)
    result = {
        "rows": history.rows,
        "bits": model.network.bits,
        "fit_seconds": seconds,
        "replay_bytes": model.network.rule.replay_bytes(model.network),
        "shape": model.network.shape,
        "inputs": model.conventions.columns(model.inputs),
        "targets": model.targets,
        "labels": model.labels,
        "validation": _validation(model),
        "notes": [*dataset.notes, *notes],
    }
    emit(as_json, result, *_lines(model, seconds), f"Saved {output}.")


def _validation(model: Model) -> dict[str, Any] | None:
    found = model.history.validation
    if found is None:
        return None
    figures = {name: value for name, value in asdict(found).items() if name != "tally"}
    return figures | (found.tally.figures(model.labels or ()) if found.tally else {})


def _doubt(model: Model) -> str | None:
    found = model.history.validation
    if found is None or model.task.beats(found.fixed, found.trivial):
        return None
    if found.tally and found.tally.is_uneven and found.tally.beats_guessing:
        return None  # accuracy was given up to find a rare class
    return (
        "On held-out rows the network did no better than a guess that ignores the inputs. "
        "Check --target and --inputs, or record more varied data."
    )


def _lines(model: Model, seconds: float) -> Iterator[str]:
    task, samples, validation = model.task, model.feed.SAMPLES, model.history.validation
    yield f"Trained on {model.history.rows:,} {samples} in {seconds:.1f} s: {describe(model)}."
    columns = model.conventions.columns(model.inputs)
    yield f"Inputs, in the order that a board gives them: {listing(columns)}"
    for name, words in model.conventions.words.items():
        yield f"{name} is given as text: {listing(words)}"
    if model.labels:
        yield f"Labels: {listing(model.labels)}"
    if size := model.network.rule.replay_bytes(model.network):
        yield f"Rows kept for replay, as it learns, take {size:,} bytes of a board's RAM."
    if not task.TAKES_ANSWERS:
        yield "A score above 1 raises the alarm. About 1 in 100 normal samples gets one."
        return
    if validation is None:
        yield "There are too few rows to hold any out, so there is no validation score."
        return
    yield f"Validation on {validation.rows:,} {samples} held out ({validation.method}):"
    yield from (f"  {line}" for line in uneven.by_class(validation.tally, model.labels))
    rows = [(name, task.score_text(score)) for name, score in validation_scores(model)]
    yield from (f"  {line}" for line in table(("", task.SCORE_NAME), rows))
    yield from further_errors(asdict(validation))
