"""`microdelta eval`."""

from pathlib import Path

import click

from microdelta.cli import uneven
from microdelta.cli.inputs import load_samples
from microdelta.cli.options import data_argument, json_option, missing_option, model_argument
from microdelta.cli.output import emit
from microdelta.model import load
from microdelta.summary import doubts, further_errors


@click.command("eval")
@model_argument
@data_argument
@missing_option
@json_option
def evaluate(
    model_path: Path, paths: tuple[Path, ...], missing: tuple[str, ...], as_json: bool
) -> None:
    """Score a model on labelled data: in fixed point, as a board runs it, and in float."""
    model = load(model_path)
    samples = load_samples(model, paths, missing)
    result = model.evaluate(samples.x, samples.answers)
    task = model.task
    fixed, floating = result[task.METRIC], result[f"float_{task.METRIC}"]
    line = f"{len(samples):,} {model.feed.SAMPLES}: {task.SCORE_NAME} {task.score_text(fixed)}"
    beside = "" if floating is None else f", {task.score_text(floating)} in float"
    before, after = uneven.on_samples(model, samples)
    emit(
        as_json,
        result | {"notes": samples.notes},
        *before,
        f"{line} in fixed point{beside}.",
        *after,
        *further_errors(result),
        *doubts(model, result),
    )
