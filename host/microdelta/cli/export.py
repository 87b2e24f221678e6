"""`microdelta export`."""

from dataclasses import asdict
from pathlib import Path

import click

from microdelta.cli.options import json_option, model_argument, name_option
from microdelta.cli.output import emit


@click.command("export")
@model_argument
@click.option("--board", required=True, metavar="NAME", help="Such as pico, pico2 or esp32.")
@click.option("--firmware", metavar="VERSION", help="Its MicroPython, if not a recent one: 1.20.")
@click.option(
    "-o",
    "--output",
    required=True,
    metavar="DIR",
    type=click.Path(file_okay=False, path_type=Path),
    help="The folder to write. Several models can share one.",
)
@name_option
@json_option
def command(
    model_path: Path,
    board: str,
    firmware: str | None,
    output: Path,
    name: str | None,
    as_json: bool,
) -> None:
    """Write a model and its runtime as a folder, to copy by hand, with mip or with Thonny."""
    from microdelta.export import MANIFEST, export
    from microdelta.model import load
    from microdelta_firmware.board.runtime import PACKAGE

    name = name or model_path.stem
    done = export(load(model_path), output, name=name, board=board, firmware=firmware)
    emit(
        as_json,
        {"name": name, **asdict(done)},
        f"Exported {name} for {board}, on the {done.backend} backend: {done.flash_bytes:,} bytes "
        f"of flash, about {done.ram_bytes:,} of RAM ({done.ram_to_load_bytes:,} while it loads).",
        f"Copy {output / PACKAGE} into the board's lib folder, or run:",
        f'  mpremote mip install "{(output / MANIFEST).as_posix()}"',
        f"Then, on the board: import udelta; model = udelta.load({name!r})",
    )
