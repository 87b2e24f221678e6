"""`microdelta import`."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

import click
import numpy as np

from microdelta.cli import options
from microdelta.cli.inputs import explained, load_table
from microdelta.cli.output import emit, note, table
from microdelta.cli.training_options import some_options
from microdelta.data.table import listing
from microdelta.importing import columns
from microdelta.importing.assembly import OPTIONS
from microdelta.importing.exchange import Imported, convert
from microdelta.importing.onnx_files.opening import open_graph
from microdelta.summary import describe

BEFORE, AFTER = "before, in float", "after, in fixed point"
AGREEMENT = "after, with the original's answers as the right ones"


@click.command("import")
@click.argument("source", metavar="FILE.onnx", type=options.FILE)
@options.data_argument
@click.option("-o", "--output", required=True, type=options.FILE, help="The model file to write.")
@click.option(
    "--labels",
    metavar="A,B",
    callback=options.between_commas,
    help="The outputs' labels, in order. Default: the file's own, or the data's, sorted.",
)
@click.option("--target", metavar="COL", help="The column of right answers, or several.")
@click.option("--inputs", metavar="A,B", help="The columns that the network takes, in its order.")
@click.option(
    "--task",
    type=click.Choice(["classify", "regress"]),
    help="What the outputs are. Default: told from the file and the data.",
)
@click.option(
    "--mean",
    metavar="M,M",
    default="0",
    callback=options.between_commas,
    help="With --scale, if the network was fed (reading - mean) / scale.",
)
@click.option(
    "--scale", metavar="S,S", default="1", callback=options.between_commas, help="See --mean."
)
@options.missing_option
@some_options(OPTIONS)
@options.json_option
def import_onnx(
    source: Path,
    paths: tuple[Path, ...],
    output: Path,
    labels: list[str] | None,
    target: str | None,
    inputs: str | None,
    task: str | None,
    mean: list[str],
    scale: list[str],
    missing: tuple[str, ...],
    as_json: bool,
    **settings: Any,
) -> None:
    """Convert a dense network from PyTorch, Keras or scikit-learn to fixed point.

    DATA holds typical readings, such as those it was trained on, which set the integers' ranges.
    """
    options.check_output(output, [source, *paths])
    graph, task = open_graph(source), task or ("classify" if labels else None)
    rows = explained(columns.select(load_table(paths, missing), graph, target, inputs, task))
    given = {name: value for name, value in settings.items() if value is not None}
    imported = convert(graph, rows, labels, task, (mean, scale), given)
    model = imported.model
    model.save(output)
    scores, metric = _scores(imported, model.predict(rows.x)), model.task.METRIC
    notes = list(_doubts(imported, scores))
    for line in notes:
        note(line)
    result = {
        "rows": len(rows),
        "bits": model.network.bits,
        "shape": model.network.shape,
        "inputs": model.inputs,
        "targets": model.targets,
        "labels": model.labels,
        f"float_{metric}": scores.get(BEFORE),
        metric: scores.get(AFTER),
        f"{metric}_against_original": scores[AGREEMENT],
        "notes": [*rows.notes, *notes],
    }
    figures = [(name, model.task.score_text(score)) for name, score in scores.items()]
    emit(
        as_json,
        result,
        f"Imported {source}: {describe(model)}.",
        f"Inputs, in the order that a board gives them: {listing(model.inputs)}",
        *([f"Labels: {listing(model.labels)}"] if model.labels else []),
        f"On {len(rows):,} rows:",
        *(f"  {line}" for line in table(("", model.task.SCORE_NAME), figures)),
        f"Saved {output}.",
    )


def _scores(imported: Imported, predicted: Any) -> dict[str, float]:
    score, y = imported.model.score, imported.y
    known = {} if y is None else {BEFORE: score(imported.original, y), AFTER: score(predicted, y)}
    return known | {AGREEMENT: score(predicted, imported.original)}


def _doubts(imported: Imported, scores: dict[str, float]) -> Iterator[str]:
    model, y = imported.model, imported.y
    if y is None:
        return
    if model.labels:
        trivial = np.bincount(model.class_numbers(y)).max() / len(y)
    else:
        values = y.astype(float).reshape(len(y), -1)
        trivial = model.task.compare(np.broadcast_to(values.mean(axis=0), values.shape), values)
    if not model.task.beats(scores[BEFORE], trivial):
        yield (
            "The original itself does no better than a guess that ignores the inputs. If it was "
            "trained on scaled readings, give --mean and --scale. Check the order of --inputs too."
        )
