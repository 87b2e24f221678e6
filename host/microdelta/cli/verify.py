"""`microdelta verify`."""

from dataclasses import asdict
from pathlib import Path

import click

import microdelta
from microdelta.board.verifying import STEPS
from microdelta.cli import options
from microdelta.cli.connecting import board_options, connect
from microdelta.cli.inputs import load_samples
from microdelta.cli.output import emit, progress
from microdelta_firmware.errors import MicrodeltaError


@click.command()
@options.model_argument
@options.data_argument
@board_options
@options.name_option
@click.option(
    "--steps",
    type=click.IntRange(min=0),
    default=STEPS,
    show_default=True,
    metavar="N",
    help="How many of the rows to learn as well.",
)
@options.missing_option
@options.json_option
def verify(
    model_path: Path,
    paths: tuple[Path, ...],
    port: str | None,
    name: str | None,
    steps: int,
    missing: tuple[str, ...],
    as_json: bool,
) -> None:
    """Check that the board predicts and learns as the host does, bit for bit.

    It starts from what the board has learned, and leaves that as it was. A mismatch is an error.
    """
    model = microdelta.load(model_path)
    samples = load_samples(model, paths, missing, need_targets=None)
    y = None if samples.y is None else samples.answers
    with connect(port) as board, progress("Verifying") as advance:
        name = name or model_path.stem
        found = board.verify(model, samples.x, y, name=name, steps=steps, progress=advance)
    emit(
        as_json,
        asdict(found),
        f"{found.rows:,} rows and {found.learning_steps:,} learning steps on the {found.backend} "
        f"backend: {found.mismatches:,} mismatches.",
    )
    if found.mismatches:
        raise MicrodeltaError(
            f"Board and host differ; first, {found.first_mismatch}. Deploy again; if they still "
            "differ, use --backend bytecode and report it."
        )
