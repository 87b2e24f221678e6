"""`microdelta new`."""

from pathlib import Path
from typing import Any

import click

from microdelta import blank
from microdelta.cli import options
from microdelta.cli.output import emit
from microdelta.cli.training_options import some_options
from microdelta.data.table import listing
from microdelta.summary import describe


def _ranges(_: click.Context, __: click.Parameter, texts: tuple[str, ...]) -> Any:
    ranges: dict[str, tuple[float, float]] = {}
    for text in texts:
        name, _equals, ends = (part.strip() for part in text.rpartition("="))
        try:
            low, high = map(float, ends.split(":"))
        except ValueError:
            raise click.BadParameter(
                f"{text!r} is not NAME=LOW:HIGH. Write it as speed=-12:12.5, with a decimal point."
            ) from None
        if name in ranges:
            raise click.BadParameter(f"{name!r} is given twice. Give each a name of its own.")
        ranges[name] = low, high
    return ranges or None


@click.command()
@click.option("-o", "--output", required=True, type=options.FILE, help="The model file to write.")
@click.option(
    "--input",
    "inputs",
    metavar="NAME=LOW:HIGH",
    multiple=True,
    required=True,
    callback=_ranges,
    help="An input and its range. Repeat it, in the order that a board gives them.",
)
@click.option(
    "--target",
    metavar="NAME=LOW:HIGH",
    multiple=True,
    callback=_ranges,
    help="A quantity to learn. No output leaves its range. May be repeated.",
)
@click.option("--labels", metavar="A,B", callback=options.between_commas, help="Classes to learn.")
@click.option(
    "--task",
    type=click.Choice(["classify", "regress", "anomaly"]),
    help="anomaly: learn what is normal. The others follow from --labels and --target.",
)
@some_options(blank.OPTIONS)
@options.json_option
def new(
    output: Path,
    inputs: dict[str, blank.Range],
    target: dict[str, blank.Range] | None,
    labels: list[str] | None,
    task: str | None,
    as_json: bool,
    **settings: Any,
) -> None:
    """Make a model from ranges alone, to learn from nothing on a board."""
    given = {name: value for name, value in settings.items() if value is not None}
    model = blank.new(inputs, target=target, labels=labels, task=task, **given)
    options.check_output(output)
    model.save(output)
    result = {
        "bits": model.network.bits,
        "shape": model.network.shape,
        "inputs": model.inputs,
        "targets": model.targets,
        "labels": model.labels,
    }
    emit(
        as_json,
        result,
        f"Made a model that knows nothing yet: {describe(model)}.",
        f"Inputs, in the order that a board gives them: {listing(model.inputs)}",
        *([f"Labels: {listing(model.labels)}"] if model.labels else []),
        f"Saved {output}. Deploy it, and teach it with model.learn on the board.",
    )
