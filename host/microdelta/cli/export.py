"""`microdelta export`."""

from dataclasses import asdict
from pathlib import Path

import click

from microdelta.cli.options import json_option, model_argument, name_option
from microdelta.cli.output import emit


@click.command("export")
@model_argument
@click.option("--board", metavar="NAME", help="Such as pico, pico2 or esp32.")
@click.option("--firmware", metavar="VERSION", help="Its MicroPython, if not a recent one: 1.20.")
@click.option("--c", "as_c", is_flag=True, help="Write NAME.h and NAME.c, for your own firmware.")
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
    board: str | None,
    firmware: str | None,
    as_c: bool,
    output: Path,
    name: str | None,
    as_json: bool,
) -> None:
    """Write a model and its runtime as a folder, to copy by hand, with mip or with Thonny.

    With --c, write it as one C header and one C file, which need no MicroPython.
    """
    from microdelta.export import MANIFEST, export
    from microdelta.model import load
    from microdelta_firmware.board.source import PACKAGE

    name = name or model_path.stem
    if as_c and (board or firmware):
        raise click.UsageError(
            "The C is the same for every board. Leave out --board and --firmware."
        )
    if as_c:
        files = load(model_path).export_c(output, name=name)
        emit(
            as_json,
            asdict(files),
            f"Wrote {files.header} and {files.source}. A {files.name}_t takes {files.ram_bytes:,} "
            f"bytes of RAM, and its constants {files.constant_bytes:,} of flash beside the code.",
        )
        return
    if board is None:
        raise click.UsageError("Give --board, such as pico, pico2 or esp32; or --c for C.")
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
