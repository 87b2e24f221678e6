"""The arguments and options that several commands share."""

import os
from collections.abc import Iterable
from pathlib import Path

import click

from microdelta_firmware.errors import MicrodeltaError

FILE = click.Path(dir_okay=False, path_type=Path)

model_argument = click.argument("model_path", metavar="MODEL", type=FILE)
data_argument = click.argument(
    "paths", metavar="DATA...", nargs=-1, required=True, type=click.Path(path_type=Path)
)
json_option = click.option("--json", "as_json", is_flag=True, help="Print one JSON object.")
port_option = click.option(
    "--port", metavar="PORT", help="A device, a pyserial URL, sim (a virtual board) or sim:DIR."
)
missing_option = click.option(
    "--missing",
    metavar="VALUE",
    multiple=True,
    help="A value that stands for no reading, such as -200. May be repeated.",
)


def check_output(output: Path, inputs: Iterable[Path] = ()) -> None:
    """Before any work is done, refuse an output that would replace an input or has no folder."""
    if output.exists() and any(path.exists() and output.samefile(path) for path in inputs):
        raise MicrodeltaError(f"{output} is an input, and is never overwritten. Choose another -o.")
    if not output.parent.is_dir():
        raise MicrodeltaError(f"There is no folder {output.parent}. Make it, or choose another -o.")
    if not os.access(output.parent, os.W_OK):
        raise MicrodeltaError(f"The folder {output.parent} is read-only. Choose another -o.")
