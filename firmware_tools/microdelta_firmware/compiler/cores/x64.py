"""x86-64, for the virtual board."""

from microdelta_firmware.compiler.cores.native import NativeCore
from microdelta_firmware.compiler.emit.machine_code import Processor

CORE = NativeCore(
    processor=Processor("x86_64-unknown-linux-gnu", "x86-64", "-sse,-sse2", bits=64),
    rows=8,
    wide_rows=4,
    reach=1 << 30,
)
