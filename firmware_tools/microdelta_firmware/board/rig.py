"""The modules that run a user's program under test, compiled for a board."""

import functools

from microdelta_firmware.board.source import board_source
from microdelta_firmware.compiler.micropython.mpy import compile_source

_MODULES = {
    "rig": ("rig",),
    "rig_time": ("rig_time",),
    "rig_machine": ("rig_machine",),
    "rig_main": ("taps", "rig_main"),
}


@functools.cache
def compiled_rig() -> dict[str, bytes]:
    """They stand outside the package, so that they need no runtime on the board."""
    return {
        f"{name}.mpy": compile_source(board_source(*parts).replace("from udelta ", ""), "rig")
        for name, parts in _MODULES.items()
    }
