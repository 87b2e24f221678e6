"""The ways to build a kernel, and which of them a board's firmware loads."""

import importlib.util
from dataclasses import dataclass

from microdelta_firmware.compiler.cores import (
    cortex_m0,
    cortex_m3,
    cortex_m4,
    esp32,
    esp32s2,
    python,
    rv32,
    x64,
)
from microdelta_firmware.compiler.cores.native import Counting, NativeCore
from microdelta_firmware.compiler.kernel.core import Core
from microdelta_firmware.errors import MicrodeltaError
from udelta.chips import xtensa_kernels

BACKENDS = ("native", "viper", "bytecode")


@dataclass(frozen=True)
class Target:
    name: str
    backend: str
    march: str | None  # mpy-cross's name for the architecture
    core: Core
    by_chip: bool = False  # not every chip that loads it can run it; see udelta.chips

    @property
    def counting(self) -> Counting | None:
        return self.core.counting if isinstance(self.core, NativeCore) else None


_NATIVE = (
    Target("m0", "native", "armv6m", cortex_m0.CORE),
    Target("m3", "native", "armv7m", cortex_m3.CORE),
    Target("m4", "native", "armv7emsp", cortex_m4.CORE),
    Target("rv32", "native", "rv32imc", rv32.CORE),
    Target("esp32", "native", "xtensawin", esp32.CORE, by_chip=True),
    Target("esp32-psram", "native", "xtensawin", esp32.WITH_PSRAM, by_chip=True),
    Target("esp32s2", "native", "xtensawin", esp32s2.CORE, by_chip=True),
    Target("x64", "native", "x64", x64.CORE),
)

_XTENSA = 10
# By the architecture's number in sys.implementation._mpy: mpy-cross's name, and our native
# target. A Cortex-M3 calls itself armv7em, so only a core with an FPU gets DSP instructions.
_ARCHITECTURES = {
    2: ("x64", "x64"),
    4: ("armv6m", "m0"),
    5: ("armv7m", "m3"),
    6: ("armv7em", "m3"),
    7: ("armv7emsp", "m4"),
    8: ("armv7emdp", "m4"),
    _XTENSA: ("xtensawin", None),  # by the chip
    11: ("rv32imc", "rv32"),
}
MPY_VERSION, MPY_MINOR = 6, 3  # what the pinned mpy-cross writes
OLDEST_FIRMWARE = (1, 20)
# sys.implementation._mpy has the version in its low byte, and above that these two fields.
MINOR_SHIFT, ARCHITECTURE_SHIFT = 8, 10
_VERSION_MASK, _MINOR_MASK, _ARCHITECTURE_MASK = 0xFF, 0x3, 0xF

TARGETS = {
    target.name: target
    for target in (
        *_NATIVE,
        *(
            Target(f"viper-{march}", "viper", march, python.VIPER)
            for march, _ in _ARCHITECTURES.values()
            if march != "x64"  # viper's integers are the machine's words, and ours have 32 bits
        ),
        Target("bytecode", "bytecode", None, python.BYTECODE),
    )
}


def loads_bytecode(mpy: int) -> bool:
    """Whether firmware with this sys.implementation._mpy takes our .mpy files at all."""
    return (mpy & _VERSION_MASK) == MPY_VERSION


def choose_target(
    mpy: int, backend: str | None = None, machine: str = "", heap_bytes: int = 0
) -> Target:
    """The fastest target for firmware with this sys.implementation._mpy and ._machine."""
    if not loads_bytecode(mpy):
        raise MicrodeltaError(
            "This firmware cannot load our .mpy files. Install MicroPython 1.20 or a later 1.x."
        )
    architecture = (mpy >> ARCHITECTURE_SHIFT) & _ARCHITECTURE_MASK
    march, native = _ARCHITECTURES.get(architecture, (None, None))
    if architecture == _XTENSA:
        native = xtensa_kernels(machine, heap_bytes)[0]
    names: list[str | None] = ["bytecode"]
    if (mpy >> MINOR_SHIFT) & _MINOR_MASK == MPY_MINOR:
        names = [native if importlib.util.find_spec("llvmlite") else None, f"viper-{march}", *names]
    choices = [TARGETS[name] for name in names if name in TARGETS]
    for target in choices:
        if backend in (None, target.backend):
            return target
    usable = " or ".join(target.backend for target in choices)
    raise MicrodeltaError(f"This board cannot run the backend {backend!r}. Choose {usable}.")
