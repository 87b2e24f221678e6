"""Asking before a command does a harm that the user may not expect."""

import sys
from collections.abc import Callable
from typing import TypeVar

import click

from microdelta.cli.output import printable
from microdelta_firmware.errors import NeedsForce

T = TypeVar("T")

force_option = click.option(
    "--force", is_flag=True, help="Go on where the command would ask first."
)


def asking_first(work: Callable[[bool], T], force: bool) -> T:
    """`work(force)`. On a terminal the user can still allow what it refuses."""
    try:
        return work(force)
    except NeedsForce as refusal:
        if not (sys.stdin and sys.stdin.isatty()):
            raise
        if not click.confirm(f"{printable(refusal.harm)}\nGo on?", err=True):
            raise
    return work(True)
