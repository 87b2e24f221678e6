"""`microdelta demo`."""

import click

from microdelta.cli.options import json_option
from microdelta.cli.output import emit, note, progress, say
from microdelta.demo import run


@click.command()
@json_option
def demo(as_json: bool) -> None:
    """Train on handwritten digits, deploy to a virtual board, and watch it follow a drift.

    It needs no board and no files, and leaves none.
    """
    figures = run(note if as_json else say, progress)
    emit(as_json, figures, "", "Next, with your own readings: microdelta data FILE")
