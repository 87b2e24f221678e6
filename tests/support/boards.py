"""Emulated boards for tests."""

import os

import pytest

from microdelta_firmware.virtual import qemu, sim, sim_binary

QEMU_BOARDS = tuple(qemu.MACHINES)
BOARDS = ("sim", *QEMU_BOARDS)


def power_on(name, flash=None):
    """A context manager that yields the board's serial port. Only "sim" has a `flash` folder.

    A board that is not there skips the test, or fails it where CI is set.
    """
    if name == "sim":
        reason = None if sim_binary.available() else "There is no virtual board on this system."
    else:
        reason = qemu.missing(name)
    if reason:
        (pytest.fail if os.environ.get("CI") else pytest.skip)(reason)
    return sim.sim_board(flash) if name == "sim" else qemu.qemu_board(name)
