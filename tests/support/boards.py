"""Emulated boards for tests."""

import os

import pytest

from microdelta_firmware.board.virtual import sim, sim_binary

from . import qemu

QEMU_BOARDS = tuple(qemu.MACHINES)
BOARDS = ("sim", *QEMU_BOARDS)


def unavailable(reason):
    """Skip a test whose emulator is not there, or fail it where CI is set."""
    (pytest.fail if os.environ.get("CI") else pytest.skip)(reason)


def power_on(name, flash=None):
    """A context manager that yields the board's serial port. Only "sim" has a `flash` folder."""
    if name == "sim":
        reason = None if sim_binary.available() else "There is no virtual board on this system."
    else:
        reason = qemu.missing(name)
    if reason:
        unavailable(reason)
    return sim.sim_board(flash) if name == "sim" else qemu.qemu_board(name)
