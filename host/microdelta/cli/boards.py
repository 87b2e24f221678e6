"""`microdelta boards`, `status`, `pull`, `reset` and `remove`."""

from dataclasses import asdict
from pathlib import Path

import click

from microdelta.cli import options
from microdelta.cli.connecting import board_options, connect
from microdelta.cli.forcing import asking_first, force_option
from microdelta.cli.output import emit, table

_PROGRAMS = {
    "live": "Its program is running, and calls udelta.poll().",
    "running": "Its program was running, and was stopped for this command.",
    "stopped": "No program is running.",
}

name_argument = click.argument("name")


@click.command()
@options.json_option
def boards(as_json: bool) -> None:
    """List the USB serial ports. None is opened, so no board is disturbed."""
    from microdelta_firmware.board.link.port import attached

    found = attached()
    rows = [(each.port, each.usb_id, each.description) for each in found]
    lines = table(("port", "USB ID", "description"), rows)
    nothing = "No board is attached. Plug one in with a data cable, or use --port sim."
    emit(as_json, {"boards": [asdict(each) for each in found]}, *(lines if found else [nothing]))


@click.command()
@board_options
@options.json_option
def status(port: str | None, as_json: bool) -> None:
    """Show a board's firmware, free memory and models."""
    from microdelta.board.asking import NotStopped

    try:
        with connect(port) as board:
            found = board.status()
    except NotStopped:
        emit(as_json, {"port": port, "program": "running"})
        raise
    header = ("model", "ID", "backend", "bytes", "recent score", "steps learned")
    rows = [
        (
            *(each.name, each.id, each.backend, f"{each.flash_bytes:,}"),
            "" if each.recent_score is None else f"{each.recent_score:.3g}",
            each.problem or f"{each.steps:,}",
        )
        for each in found.models
    ]
    emit(
        as_json,
        asdict(found),
        f"{found.port}: MicroPython {found.firmware} on {found.machine}, {found.backend} backend.",
        _PROGRAMS[found.program],
        f"Free: {found.free_ram_bytes:,} bytes of RAM ({found.free_ram_beside_main_bytes:,} beside "
        f"main.py), {found.free_flash_bytes:,} of flash.",
        *(table(header, rows) if rows else ["No models."]),
    )


@click.command()
@name_argument
@click.option("-o", "--output", required=True, type=options.FILE, help="The model file to write.")
@board_options
@options.json_option
def pull(name: str, output: Path, port: str | None, as_json: bool) -> None:
    """Copy the model NAME from a board, with all that it has learned."""
    options.check_output(output)
    with connect(port) as board:
        model = board.pull(name)
    model.save(output)
    emit(
        as_json,
        {"name": name, "steps": model.steps, "output": output},
        f"Wrote {output}: {name} after {model.steps:,} learning steps.",
        *["It also holds updates that are accumulated and not yet applied."] * bool(model.pending),
    )


@click.command()
@name_argument
@board_options
@options.json_option
def reset(name: str, port: str | None, as_json: bool) -> None:
    """Take the model NAME back to what was deployed. What it learned is copied here first."""
    with connect(port) as board:
        backup = board.reset(name)
    emit(as_json, {"name": name, "backup": backup}, f"{name} is as it was deployed.")


@click.command()
@name_argument
@board_options
@force_option
@options.json_option
def remove(name: str, port: str | None, force: bool, as_json: bool) -> None:
    """Delete the model NAME from a board. What it learned is copied here first."""

    def work(force: bool) -> Path | None:
        with connect(port) as board:
            return board.remove(name, force=force)

    backup = asking_first(work, force)
    emit(as_json, {"name": name, "backup": backup}, f"Removed {name}.")
