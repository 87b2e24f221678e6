"""The cores and boards that kernels are built for, and how one is chosen."""

import importlib.util
from dataclasses import dataclass

from microdelta_firmware.errors import MicrodeltaError

BACKENDS = ("native", "viper", "bytecode")


@dataclass(frozen=True)
class Core:
    """A processor, as LLVM names it."""

    triple: str
    cpu: str
    features: str = ""
    bits: int = 32


@dataclass(frozen=True)
class Target:
    """One way to build a kernel, with the blocking that measured best for it."""

    name: str
    backend: str
    march: str | None = None  # mpy-cross's name for the architecture
    core: Core | None = None
    rows: int = 1  # of a layer, whose sums are kept in registers together
    unroll: tuple[int, int] = (16, 16)  # words of weights to a turn: for small and large layers
    # An 8-bit layer with more weights than this stores a byte for each; a smaller one two,
    # which saves unpacking them. For a frozen layer, and for one that learns and so packs too.
    spread: tuple[int, int] = (1 << 15, 1 << 15)
    wide_rows: int = 1  # as `rows`, for a 16-bit layer
    reach: int = 64  # bytes that a load's own offset spans
    update_unroll: int = 8  # words of weights to a turn of the loop that learns

    @property
    def compiled(self) -> bool:
        return self.core is not None


_NATIVE = (
    Target(
        "m0", "native", "armv6m", Core("thumbv6m-none-eabi", "cortex-m0plus"),
        rows=6, unroll=(12, 12), spread=(1024, 1024), wide_rows=2, reach=64,
    ),
    Target(
        "m3", "native", "armv7m", Core("thumbv7m-none-eabi", "cortex-m3"),
        rows=4, unroll=(24, 48), spread=(1024, 1024), wide_rows=6, reach=4096,
    ),
    Target(
        "m4", "native", "armv7emsp", Core("thumbv7em-none-eabi", "cortex-m4", "-fpregs"),
        rows=8, unroll=(32, 128), spread=(128, 128), wide_rows=4, reach=4096,
    ),
    Target(
        "rv32", "native", "rv32imc", Core("riscv32-none-elf", "generic-rv32", "+m,+c,-relax"),
        rows=16, unroll=(32, 128), spread=(1024, 1 << 15), wide_rows=8, reach=2048,
    ),
    Target(
        "x64", "native", "x64", Core("x86_64-unknown-linux-gnu", "x86-64", "-sse,-sse2", 64),
        rows=8, wide_rows=4, reach=1 << 30,
    ),
)  # fmt: skip

# By the architecture's number in sys.implementation._mpy: mpy-cross's name, and our native
# target. A Cortex-M3 calls itself armv7em, so only a core with an FPU gets DSP instructions.
_ARCHITECTURES = {
    2: ("x64", "x64"),
    4: ("armv6m", "m0"),
    5: ("armv7m", "m3"),
    6: ("armv7em", "m3"),
    7: ("armv7emsp", "m4"),
    8: ("armv7emdp", "m4"),
    10: ("xtensawin", None),
    11: ("rv32imc", "rv32"),
}
MPY_VERSION, MPY_MINOR = 6, 3  # what the pinned mpy-cross writes
OLDEST_FIRMWARE = (1, 20)

TARGETS = {
    target.name: target
    for target in (
        *_NATIVE,
        *(
            Target(f"viper-{march}", "viper", march, rows=8, wide_rows=2)
            for march, _ in _ARCHITECTURES.values()
            if march != "x64"  # viper's integers are the machine's words, and ours have 32 bits
        ),
        Target("bytecode", "bytecode", spread=(0, 0)),
    )
}


def choose_target(mpy: int, backend: str | None = None) -> Target:
    """The fastest target that firmware with this sys.implementation._mpy loads."""
    if mpy & 0xFF != MPY_VERSION:
        raise MicrodeltaError(
            "This firmware cannot load our .mpy files. Install MicroPython 1.20 or a later 1.x."
        )
    march, native = _ARCHITECTURES.get(mpy >> 10 & 15, (None, None))
    names: list[str | None] = ["bytecode"]
    if mpy >> 8 & 3 == MPY_MINOR:
        names = [native if importlib.util.find_spec("llvmlite") else None, f"viper-{march}", *names]
    choices = [TARGETS[name] for name in names if name in TARGETS]
    for target in choices:
        if backend in (None, target.backend):
            return target
    usable = " or ".join(target.backend for target in choices)
    raise MicrodeltaError(f"This board cannot run the backend {backend!r}. Choose {usable}.")
