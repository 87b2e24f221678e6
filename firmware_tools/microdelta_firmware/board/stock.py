"""The stock boards that a model can be built for with none attached."""

import re
from dataclasses import dataclass

from microdelta_firmware.compiler.targets import (
    ARCHITECTURE_SHIFT,
    MINOR_SHIFT,
    MPY_MINOR,
    MPY_VERSION,
    OLDEST_FIRMWARE,
    Target,
    choose_target,
)
from microdelta_firmware.errors import MicrodeltaError


@dataclass(frozen=True)
class BoardType:
    """A stock board, for `--board`."""

    title: str
    architecture: int  # as in sys.implementation._mpy
    clock_mhz: int
    ram_bytes: int  # free heap after boot, roughly
    flash_bytes: int  # the filesystem's size, roughly
    first_firmware: tuple[int, int] = (1, 23)  # that loads our machine code
    chip: str = ""  # as the firmware names it, where the architecture does not say enough


BOARDS = {
    "pico": BoardType("Raspberry Pi Pico", 4, 125, 210_000, 1_400_000),
    "pico_w": BoardType("Raspberry Pi Pico W", 4, 125, 165_000, 840_000),
    "pico2": BoardType("Raspberry Pi Pico 2", 7, 150, 450_000, 3_000_000),
    "pico2_riscv": BoardType("Raspberry Pi Pico 2, RISC-V", 11, 150, 450_000, 3_000_000, (1, 24)),
    "esp32": BoardType("ESP32", 10, 160, 110_000, 2_000_000, chip="ESP32"),
    "esp32s2": BoardType("ESP32-S2", 10, 160, 110_000, 2_000_000, chip="ESP32-S2"),
    "esp32s3": BoardType("ESP32-S3", 10, 160, 155_000, 2_000_000, chip="ESP32-S3"),
    "esp32c3": BoardType("ESP32-C3", 11, 160, 155_000, 2_000_000, (1, 24)),
    "pyboard": BoardType("pyboard 1.1", 7, 168, 100_000, 95_000),
}


def board_type(name: str) -> BoardType:
    if name.lower() not in BOARDS:
        raise MicrodeltaError(f"There is no board {name!r}. Choose from {', '.join(BOARDS)}.")
    return BOARDS[name.lower()]


def board_target(name: str, firmware: str | None = None) -> Target:
    """The target for a stock board with this firmware version; by default a current one."""
    board = board_type(name)
    version = board.first_firmware
    if firmware is not None:
        found = re.match(r"v?1\.(\d{1,3})\b", firmware.strip().lower())
        if not found or (1, int(found[1])) < OLDEST_FIRMWARE:
            raise MicrodeltaError(
                f"The firmware must be 1.20 or a later 1.x, not {firmware!r}. "
                "The board's REPL prints its version on starting."
            )
        version = (1, int(found[1]))
    machine_code = (board.architecture << ARCHITECTURE_SHIFT) | (MPY_MINOR << MINOR_SHIFT)
    mpy = MPY_VERSION | (machine_code if version >= board.first_firmware else 0)
    return choose_target(mpy, machine=board.chip)
