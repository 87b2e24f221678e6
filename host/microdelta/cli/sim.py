"""`microdelta sim`."""

import signal
from contextlib import suppress
from pathlib import Path

import click

from microdelta.cli.output import note, say
from microdelta_firmware.board.virtual.sim import flash_folder, kept_board


@click.command()
@click.argument(
    "folder", metavar="[DIR]", required=False, type=click.Path(file_okay=False, path_type=Path)
)
def sim(folder: Path | None) -> None:
    """Keep a virtual board powered until Ctrl-C. The first line printed is its serial port.

    DIR is its flash; by default, that of --port sim.
    """
    flash = folder or flash_folder("sim")
    for ending in (signal.SIGINT, signal.SIGTERM):  # a script's `&` starts us with SIGINT ignored
        signal.signal(ending, signal.default_int_handler)
    with suppress(KeyboardInterrupt), kept_board(flash) as port:
        say(port)
        note(f"Its flash is {flash}. Give that port to microdelta, mpremote or Thonny.")
        note("Ctrl-C cuts its power.")
        while True:
            signal.pause()
