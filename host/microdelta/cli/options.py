"""The arguments and options that several commands share."""

import os
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

import click

from microdelta.cli.output import note
from microdelta_firmware.errors import MicrodeltaError

FILE = click.Path(dir_okay=False, path_type=Path)
# What the first bytes of each kind of output hold: a zip's first member, and a doctype.
_OUTPUT_MARKS = {"model": b"model.json", "web page": b"<!doctype html>"}


def _one_port(_: click.Context, __: click.Parameter, ports: tuple[str, ...]) -> str | None:
    if len(set(ports)) > 1:
        raise click.BadParameter("a command talks to one board. Run it once for each port.")
    return ports[0] if ports else None


def between_commas(_: click.Context, __: click.Parameter, text: str | None) -> list[str] | None:
    return [part.strip() for part in text.split(",")] if text else None


model_argument = click.argument("model_path", metavar="MODEL", type=FILE)
data_argument = click.argument(
    "paths", metavar="DATA...", nargs=-1, required=True, type=click.Path(path_type=Path)
)
json_option = click.option("--json", "as_json", is_flag=True, help="Print one JSON object.")
port_option = click.option(
    "--port",
    metavar="PORT",
    multiple=True,  # or click would drop all but the last
    callback=_one_port,
    help="A device, a pyserial URL, sim (a virtual board) or sim:DIR.",
)
name_option = click.option(
    "--name", metavar="NAME", help="The model's name on the board. Default: its file's stem."
)
missing_option = click.option(
    "--missing",
    metavar="VALUE",
    multiple=True,
    help="A value that stands for no reading, such as -200. May be repeated.",
)


def check_output(output: Path, inputs: Iterable[Path] = (), kind: str = "model") -> None:
    """Before any work is done, refuse an output that has no folder, or would destroy something.

    A model that has learned is copied first.
    """
    if output.exists() and any(path.exists() and output.samefile(path) for path in inputs):
        raise MicrodeltaError(f"{output} is an input, and is never overwritten. Choose another -o.")
    if output.is_file() and output.stat().st_size:
        with output.open("rb") as file:
            if _OUTPUT_MARKS[kind] not in file.read(64):
                raise MicrodeltaError(
                    f"{output} is not a {kind}, and is never overwritten by one. Choose another -o."
                )
    if not output.parent.is_dir():
        raise MicrodeltaError(f"There is no folder {output.parent}. Make it, or choose another -o.")
    if not os.access(output.parent, os.W_OK):
        raise MicrodeltaError(f"The folder {output.parent} is read-only. Choose another -o.")
    if kind == "model" and output.is_file() and output.stat().st_size:
        _keep_learning(output)


def _keep_learning(path: Path) -> None:
    """Training can be done again, but not what a model has learned since."""
    from microdelta.backups import write_backup
    from microdelta.model import load

    with suppress(MicrodeltaError):  # one that a later release wrote may have learned, too
        if not load(path).steps:
            return
    backup = write_backup(path.stem, path.read_bytes())
    note(f"{path} holds what a model has learned, so a copy is kept in {backup}")
