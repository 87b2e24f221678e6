"""Which kernels a Ctrl-C can stop halfway. The host runs this module too."""

from typing import Any


def needs_undo(backend: str, platform: str = "", version: tuple[Any, ...] = ()) -> bool:
    """Whether a model that learns must keep a second copy of its state, as guard.py does.

    Any firmware interrupts bytecode. The unix port jumps out of machine code too, and so does an
    STM32 before 1.24, at a second Ctrl-C.
    """
    return (
        backend == "bytecode"
        or platform in ("linux", "darwin")
        or (platform == "pyboard" and version[:2] < (1, 24))
    )
