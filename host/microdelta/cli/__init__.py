"""The `microdelta` program: its table of commands, and how a failure reaches the user."""

import errno
import io
import sys
from importlib import import_module
from typing import Any

import click

from microdelta.cli.output import printable
from microdelta_firmware.errors import MicrodeltaError

# name: (its module in this package, summary). The module defines a click command of that name,
# and is imported only to run it.
COMMANDS = {
    "demo": ("demo", "Do the whole job on a virtual board, with no files needed."),
    "record": ("record", "Save what a board prints, as a labelled recording."),
    "data": ("data", "Show how data files are read, and every line skipped."),
    "train": ("train", "Train a model and convert it to fixed point."),
    "new": ("new", "Make a model from ranges alone, to learn from nothing on a board."),
    "import": ("importing", "Convert a network from an ONNX file to fixed point."),
    "eval": ("eval", "Score a model on labelled data, in float and fixed point."),
    "predict": ("predict", "Print a prediction for each row, as CSV."),
    "learn": ("learn", "Predict each row, then learn it, here or on a board."),
    "report": ("report", "Write one HTML page about a model."),
    "bench": ("bench", "Show time, RAM and flash: modelled for a kind of board, or measured."),
    "export": ("export", "Write a folder to copy to a board by hand, or the model as C."),
    "restore": ("restore", "Make a model of what an export to C has learned."),
    "deploy": ("deploy", "Put a model on a board."),
    "verify": ("verify", "Check that the board computes what the host does, bit for bit."),
    "watch": ("watch", "Show what a running program predicts, as it happens."),
    "teach": ("watch", "Have a running program learn the answer for its next readings."),
    "pull": ("boards", "Copy a model from a board, with all that it has learned."),
    "boards": ("boards", "List what is plugged in, and disturb nothing."),
    "sim": ("sim", "Keep a virtual board powered, for other programs and commands."),
    "status": ("boards", "Show a board's firmware, free memory and models."),
    "reset": ("boards", "Take a model on a board back to what was deployed."),
    "remove": ("boards", "Delete a model from a board."),
}

INTERRUPTED = 130  # as a shell reports Ctrl-C


class _Commands(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(COMMANDS)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in COMMANDS:
            return None
        module = import_module(f"{__name__}.{COMMANDS[cmd_name][0]}")
        commands = (item for item in vars(module).values() if isinstance(item, click.Command))
        return next(command for command in commands if command.name == cmd_name)

    def format_commands(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        with formatter.section("Commands"):
            formatter.write_dl([(name, summary) for name, (_, summary) in COMMANDS.items()])

    def invoke(self, ctx: click.Context) -> Any:
        try:
            return super().invoke(ctx)
        except MicrodeltaError as error:
            raise click.ClickException(printable(str(error), keep="\n")) from error
        except BrokenPipeError:
            raise  # as in `| head`: click leaves quietly
        except OSError as error:
            place = error.filename or "Cannot write the output"
            named = error.filename or error.errno in (errno.ENOSPC, errno.EFBIG, errno.EDQUOT)
            cause = f"{place}: {error.strerror}." if named else str(error)
            raise click.ClickException(printable(cause)) from error
        except KeyboardInterrupt:
            click.echo("\nInterrupted.", err=True)
            ctx.exit(INTERRUPTED)


@click.group(cls=_Commands, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(package_name="microdelta")
def main() -> None:
    """Train a small network here; run it and keep training it on a MicroPython board."""
    if isinstance(sys.stdout, io.TextIOWrapper):  # not every console can show every label
        sys.stdout.reconfigure(errors="backslashreplace")
