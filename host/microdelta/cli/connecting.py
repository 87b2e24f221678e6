"""The options of a command that talks to a board, and the connection that they make."""

from collections.abc import Callable
from typing import TYPE_CHECKING

import click

import microdelta
from microdelta.cli.options import port_option
from microdelta.cli.output import note

if TYPE_CHECKING:
    from microdelta.board import Board


def _flag(name: str, help: str) -> Callable[[Callable[..., None]], Callable[..., None]]:
    """One that `connect` reads, so that no command has to pass it on."""

    def remember(context: click.Context, _: click.Parameter, given: bool) -> None:
        context.meta[name] = given

    return click.option(name, is_flag=True, expose_value=False, callback=remember, help=help)


def board_options(command: Callable[..., None]) -> Callable[..., None]:
    stop = _flag("--stop", "If the board's program is in the way, stop it and start it again.")
    start = _flag("--start", "Start the board's main.py afterwards, even if it was not running.")
    return port_option(stop(start(command)))


def given(flag: str) -> bool:
    return bool(click.get_current_context().meta[flag])


def connect(port: str | None, backend: str | None = None) -> "Board":
    stop, start = given("--stop") or None, given("--start")
    return microdelta.connect(
        port, backend=backend, stop=stop, start=start, notify=note, printed=note
    )
