"""`microdelta deploy`."""

from dataclasses import asdict
from pathlib import Path

import click

import microdelta
from microdelta.cli import options
from microdelta.cli.connecting import board_options, connect
from microdelta.cli.output import emit, progress


@click.command()
@options.model_argument
@board_options
@options.name_option
@click.option(
    "--backend",
    type=click.Choice(["native", "viper", "bytecode"]),
    help="In place of the fastest that the board runs.",
)
@options.json_option
def deploy(
    model_path: Path, port: str | None, name: str | None, backend: str | None, as_json: bool
) -> None:
    """Put a model on a board.

    What the board has learned is kept if the model is the same, and copied here first if not.
    """
    model = microdelta.load(model_path)
    with (
        connect(port, backend) as board,
        progress("Deploying") as advance,
    ):
        done = board.deploy(model, name or model_path.stem, progress=advance)
    sent = f"{done.sent_bytes:,} bytes sent" if done.sent_bytes else "nothing needed sending"
    learned = f" It keeps the {done.steps:,} steps that it has learned." if done.steps else ""
    emit(
        as_json,
        asdict(done),
        f"Deployed {done.name} on the {done.backend} backend; {sent}.{learned}",
        f"On the board: import udelta; model = udelta.load({done.name!r})",
    )
