"""`microdelta learn`."""

from pathlib import Path

import click

from microdelta.cli import options
from microdelta.cli.connecting import board_options, connect
from microdelta.cli.inputs import load_samples
from microdelta.cli.output import emit, progress
from microdelta.model import load


@click.command()
@options.model_argument
@options.data_argument
@board_options
@options.name_option
@click.option(
    "--every",
    type=click.IntRange(min=1),
    default=1,
    metavar="N",
    help="Learn only the last of each N rows, as if labels were rare.",
)
@click.option("-o", "--output", type=options.FILE, help="Write the model that has learned.")
@options.missing_option
@options.json_option
def learn(
    model_path: Path,
    paths: tuple[Path, ...],
    port: str | None,
    name: str | None,
    every: int,
    output: Path | None,
    missing: tuple[str, ...],
    as_json: bool,
) -> None:
    """Predict each row, then learn it.

    With --port, the deployed model learns and the board saves it. Without, the same arithmetic
    runs here, and only -o keeps the result. MODEL itself never changes.
    """
    model = load(model_path)
    if output:
        options.check_output(output, [model_path, *paths])
    samples = load_samples(model, paths, missing)
    if port is None:
        with progress("Learning") as advance:
            predicted = model.learn(samples.x, samples.answers, every, advance)
    else:
        with connect(port) as board, progress("Learning") as advance:
            name = name or model_path.stem
            predicted = board.learn(
                model, samples.x, samples.answers, name=name, every=every, progress=advance
            )
            model = board.pull(name) if output else model
    if output:
        model.save(output)
    task, learned = model.task, len(samples) // every
    score = task.score(predicted, samples.answers)
    kept = " and ".join(["on the board"] * bool(port) + [f"in {output}"] * bool(output))
    emit(
        as_json,
        {"rows": len(samples), task.METRIC: score, "learned": learned},
        f"{len(samples):,} rows, {learned:,} of them learned: {task.SCORE_NAME} "
        f"{task.score_text(score)}, each row predicted before it was learned.",
        f"Saved {kept}." if kept else "Nothing was saved: -o would keep what was learned.",
    )
