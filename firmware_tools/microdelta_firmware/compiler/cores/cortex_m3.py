"""The Cortex-M3, which has no DSP instructions. LLVM does well with the portable loops."""

from microdelta_firmware.compiler.cores.native import Counting, NativeCore, Timing
from microdelta_firmware.compiler.emit.machine_code import Processor

CORE = NativeCore(
    processor=Processor("thumbv7m-none-eabi", "cortex-m3"),
    counting=Counting(
        "thumb",
        "Cycles are modelled from Cortex-M3 timings, with no wait states or interrupts.",
        "CORTEX_M3",
        Timing(taken_branch=2, overlap=True),
    ),
    rows=4,
    wide_rows=6,
    unroll=(24, 48),
    spread=(1024, 1 << 15),
    reach=4096,
)
