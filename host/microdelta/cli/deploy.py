"""`microdelta deploy`."""

from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING

import click

import microdelta
from microdelta.cli import options
from microdelta.cli.connecting import board_options, connect
from microdelta.cli.forcing import asking_first, force_option
from microdelta.cli.output import emit, progress

if TYPE_CHECKING:
    from microdelta.board import Deployment


@click.command()
@options.model_argument
@board_options
@options.name_option
@click.option(
    "--backend",
    type=click.Choice(["native", "viper", "bytecode"]),
    help="In place of the fastest that the board runs.",
)
@force_option
@options.json_option
def deploy(
    model_path: Path,
    port: str | None,
    name: str | None,
    backend: str | None,
    force: bool,
    as_json: bool,
) -> None:
    """Put a model on a board.

    What the board has learned is kept if the model is the same, and copied here first if not.
    It asks before it replaces a model that has other inputs or another task.
    """
    model = microdelta.load(model_path)

    def work(force: bool) -> "Deployment":
        with connect(port, backend) as board, progress("Deploying") as advance:
            return board.deploy(model, name or model_path.stem, force=force, progress=advance)

    done = asking_first(work, force)
    sent = f"{done.sent_bytes:,} bytes sent" if done.sent_bytes else "nothing needed sending"
    learned = ""
    if done.kept:
        learned = f" It keeps the {done.steps:,} steps that it has learned."
    elif done.backup:
        learned = " It replaces what the board had learned."
    if done.steps and not done.kept:
        learned += f" It starts from the {done.steps:,} steps that its file holds."
    emit(
        as_json,
        asdict(done),
        f"Deployed {done.name} on the {done.backend} backend; {sent}.{learned}",
        f"On the board: import udelta; model = udelta.load({done.name!r})",
    )
