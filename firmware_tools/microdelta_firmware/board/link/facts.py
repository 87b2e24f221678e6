"""What a board says of itself, and whether the link can work on it."""

from dataclasses import dataclass

from microdelta_firmware.board.link.repl import SMALLEST_RING
from microdelta_firmware.compiler.targets import OLDEST_FIRMWARE, loads_bytecode
from microdelta_firmware.errors import MicrodeltaError

# Input rings in bytes, by sys.platform. The virtual board's pty never drops a byte.
RINGS = {"rp2": 512, "mimxrt": 512, "nrf": 512, "esp32": 260, "pyboard": 260, "esp8266": 256}
SIM_RING = 2048


@dataclass(frozen=True)
class Facts:
    version: tuple[int, ...]
    machine: str
    platform: str
    mpy: int  # sys.implementation._mpy
    free_heap: int  # after a soft reset; 0 beside a running program
    folder: str  # of the udelta package, whether or not it is there yet
    installed: list[str]  # that folder's links and __init__ files
    entries: int  # in that folder
    binary_input: bool

    @property
    def ring(self) -> int:
        return RINGS.get(self.platform, SMALLEST_RING)


def check_firmware(facts: Facts) -> None:
    if facts.version < OLDEST_FIRMWARE or not loads_bytecode(facts.mpy):
        raise MicrodeltaError(
            f"The board has MicroPython {'.'.join(map(str, facts.version))}, and microdelta needs "
            "1.20 or a later 1.x that loads .mpy files. See https://micropython.org/download."
        )
    if not facts.binary_input:
        raise MicrodeltaError(
            "This firmware was built without sys.stdin.buffer, which the link needs. "
            "Use `microdelta export`, and copy the files with mpremote."
        )
    if "__init__.py" in facts.installed:
        raise MicrodeltaError(
            f"{facts.folder}/__init__.py on the board would hide microdelta's runtime, and is "
            "not a file that microdelta wrote. Move it away, and run the command again."
        )
