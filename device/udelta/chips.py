"""Which machine code an Xtensa chip may run, and whether it has room for it.

The firmware loads the code for any of them, and crashes on an instruction that the chip lacks.
"""

import gc
import sys
from typing import Any

_MOST_OWN_RAM = 524_288  # a larger heap is in external RAM
_S2_RTC_BYTES = 8192
_PIECE_HEADER = 16


def xtensa_kernels(machine: str, heap_bytes: int) -> tuple[str, ...]:
    """By name, the fastest first. `machine` is sys.implementation._machine: "BOARD with CHIP"."""
    chip = machine.split(" ")[-1].replace("-", "")
    original = chip == "ESP32" or chip.startswith("ESP32PICO") or chip.startswith("ESP32D0WD")
    if original and heap_bytes > _MOST_OWN_RAM:
        return ("esp32-psram",)
    if original or chip.startswith("ESP32S3"):
        return ("esp32", "esp32-psram", "esp32s2")
    return ("esp32s2",)


def code_room(machine: str) -> int:
    """Bytes in the largest free piece of an ESP32's executable RAM. Python's heap grows into it."""
    esp32: Any = __import__("esp32")
    # An S2 counts its RTC memory, which is not executable. Before 1.24.1 it crashes on code there.
    least = _S2_RTC_BYTES if "S2" in machine else 0
    areas = esp32.idf_heap_info(esp32.HEAP_EXEC)
    return max([0] + [largest for size, _, largest, _ in areas if size > least]) - _PIECE_HEADER


def admit(record: dict[str, Any], code_bytes: int) -> None:
    """Raise as the kernel's import should, without growing the heap as a failed one would."""
    machine = getattr(sys.implementation, "_machine", "")
    if record["chip"] not in xtensa_kernels(machine, gc.mem_free() + gc.mem_alloc()):
        raise ValueError("its machine code is for another chip")
    record["code_room"] = room = code_room(machine)
    if code_bytes > room:
        raise MemoryError(
            "its code needs %d bytes of executable RAM; %d are free" % (code_bytes, room)
        )
