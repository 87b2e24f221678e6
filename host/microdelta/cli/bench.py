"""`microdelta bench`."""

from dataclasses import asdict
from pathlib import Path

import click

import microdelta
from microdelta.cli import options
from microdelta.cli.connecting import board_options, connect
from microdelta.cli.output import emit, table
from microdelta.model import Model


@click.command()
@options.model_argument
@click.option("--board", metavar="NAME", help="A kind of board, such as pico, pico2 or esp32.")
@click.option("--firmware", metavar="VERSION", help="With --board: its MicroPython, such as 1.20.")
@board_options
@options.name_option
@options.json_option
def bench(
    model_path: Path,
    board: str | None,
    firmware: str | None,
    port: str | None,
    name: str | None,
    as_json: bool,
) -> None:
    """Show a model's time per call, RAM and flash.

    With --board they are modelled, and no board is needed. Otherwise the deployed model is timed.
    """
    if (board and (port or name)) or (firmware and not board):
        raise click.UsageError("Give either --board and --firmware, or --port and --name.")
    model = microdelta.load(model_path)
    if board:
        _modelled(model, board, firmware, as_json)
    else:
        _measured(model, port, name or model_path.stem, as_json)


def _modelled(model: Model, board: str, firmware: str | None, as_json: bool) -> None:
    from microdelta import bench

    found = bench.bench(model, board, firmware)
    costs = (
        ("the network alone", found.network_cost, None),
        ("predict", found.predict_cost, found.predict_us),
        ("push", found.push_cost, None),
        ("one learning step", found.learn_step_cost, None),
        ("learn", found.learn_cost, found.learn_us),
    )
    rows = [(what, f"{cost:,}", f"{time:,}" if time else "") for what, cost, time in costs if cost]
    emit(
        as_json,
        asdict(found),
        f"{found.board}, {found.backend} backend: {found.ram_bytes:,} bytes of RAM held, "
        f"{found.flash_bytes:,} of flash.",
        *(table(("", found.unit, "µs"), rows) if found.unit else ()),
        found.note,
    )


def _measured(model: Model, port: str | None, name: str, as_json: bool) -> None:
    with connect(port) as board:
        found = board.bench(model, name=name)
    times = (
        ("predict(array('h'))", found.predict_us),
        ("predict(array('f'))", found.predict_float_us),
        ("predict(list of floats)", found.predict_list_us),
        ("push(array('f'))", found.push_us),
        ("predict()", found.window_us),
        ("learn(array('f'), ...)", found.learn_us),
    )
    emit(
        as_json,
        asdict(found),
        f"{name}, {found.backend} backend: {found.ram_bytes:,} bytes of RAM held, "
        f"{found.flash_bytes:,} of flash.",
        *table(("call", "µs"), [(call, f"{time:,}") for call, time in times if time is not None]),
        "Timed from MicroPython by the board's own clock, on random readings.",
    )
