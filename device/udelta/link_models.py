"""Loading a model for the host, while no program runs."""

import gc
import sys
from typing import Any

from udelta.link_rows import held

_ANY_RAM, _DEFAULT_RAM = 2, 4096  # ESP-IDF's MALLOC_CAP_32BIT and MALLOC_CAP_DEFAULT


def _free_heap() -> int:
    gc.collect()
    if sys.platform != "esp32":
        return gc.mem_free()
    # There mem_free() counts one piece of the system's heap, and code may come from any.
    areas: Any = __import__("esp32").idf_heap_info
    counted = max(area[2] for area in areas(_DEFAULT_RAM))
    return gc.mem_free() - counted + sum(area[1] for area in areas(_ANY_RAM))


def load_model(name: str) -> int:
    """Returns the heap that this took."""
    held[0] = None
    disown()
    free = _free_heap()
    held[0] = __import__("udelta").load(name)
    getattr(gc, "threshold", int)(-1)  # from here on, collect as seldom as a program would
    return free - _free_heap()


def disown() -> None:
    """What the host has taught and not saved is not to be rescued as a program's would be."""
    live = getattr(sys.modules.get("udelta"), "live", {})
    for folder in live:
        live[folder] = None
