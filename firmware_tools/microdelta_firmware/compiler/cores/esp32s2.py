"""The ESP32-S2, and any Xtensa chip that is not known to have MAC16 and LOOP.

It runs the portable loops. LLVM compiles for RV32E, and emit/xtensa translates that.
"""

from dataclasses import dataclass

from microdelta_firmware.compiler.cores.native import NO_TIMING, Counting, NativeCore
from microdelta_firmware.compiler.emit.machine_code import MachineCode, Processor


@dataclass(frozen=True, kw_only=True)
class Xtensa(NativeCore):
    fenced: bool = False  # a barrier follows each store

    def machine_code(self, text: str, routines: dict[str, bytes]) -> MachineCode:
        from microdelta_firmware.compiler.emit.xtensa import link  # not on every laptop

        return link.compile_and_link(text, self.processor, routines, self.fenced)


CORE = Xtensa(
    processor=Processor("riscv32-none-elf", "generic-rv32", "+e,+m,-relax"),
    counting=Counting("xtensa", f"{NO_TIMING} Its loads can stall, so a real chip takes longer."),
    rows=8,
    wide_rows=4,
    unroll=(24, 48),
    reach=512,
    update_unroll=4,
)
