"""The options that say what to train on, and how."""

from collections.abc import Callable, Iterable
from dataclasses import fields
from typing import Any

import click

from microdelta.cli.options import missing_option
from microdelta.training.options import Settings

Command = Callable[..., None]

_COLUMN_OPTIONS = (
    click.option(
        "--target",
        metavar="COL",
        help="The column to predict, several between commas, or file or folder for labels in "
        "those names. Default: the last column.",
    ),
    click.option(
        "--inputs",
        metavar="A,B",
        help="The columns that a board will give, in its order. Default: the other numbers, "
        "without timestamps and row counters.",
    ),
    click.option(
        "--task",
        type=click.Choice(["classify", "regress", "anomaly"]),
        help="Whether the target is a class or a quantity. Default: told from its values. anomaly "
        "needs no target: it learns what is normal.",
    ),
    missing_option,
)
# Each field of Settings, as an option of a command. One that is left out arrives as None.
_SETTINGS: dict[str, Any] = {
    field.name: click.option(
        "--" + field.name.replace("_", "-"),
        type=field.metadata["values"].parse,
        metavar=field.metadata["values"].metavar,
        help=field.metadata["help"],
    )
    for field in fields(Settings)
}
_WINDOW_OPTION = _SETTINGS.pop("window")  # it also decides which column is the target


def column_options(command: Command) -> Command:
    """The options that choose what to train on."""
    return _with(command, [*_COLUMN_OPTIONS, _WINDOW_OPTION])


def training_options(command: Command) -> Command:
    """The rest of the settings."""
    return _with(command, _SETTINGS.values())


def some_options(names: Iterable[str]) -> Callable[[Command], Command]:
    return lambda command: _with(
        command, ({**_SETTINGS, "window": _WINDOW_OPTION}[name] for name in names)
    )


def _with(command: Command, options: Iterable[Any]) -> Command:
    for option in reversed(list(options)):
        command = option(command)
    return command
