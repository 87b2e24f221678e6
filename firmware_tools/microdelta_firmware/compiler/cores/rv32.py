"""RV32IMC: the ESP32-C3 and C6, and the Pico 2's RISC-V cores."""

from microdelta_firmware.compiler.cores.native import NO_TIMING, Counting, NativeCore
from microdelta_firmware.compiler.emit.machine_code import Processor
from microdelta_firmware.compiler.ir import Expr, Program, Variable
from microdelta_firmware.compiler.kernel.core import Products, pair_product
from microdelta_firmware.compiler.kernel.job import Job
from microdelta_firmware.compiler.kernel.packing import LOW_BYTES


class Rv32(NativeCore):
    skips_zeros = True

    def twin_products(self, k: Program) -> Products:
        """With the odd bytes and the inputs both 8 bits up, their sum starts at bit 32."""
        mask, half = k.let(LOW_BYTES), k.let(0xFFFF)
        k.pin(half, mask)

        def products(word: Expr, pair: Expr) -> list[Expr]:
            word = k.let(word)
            even = k.let(word & mask)
            k.pin(even)
            return [pair_product(even, pair), (word ^ even).upper_product(pair << 8) & half]

        return products

    def relu(self, job: Job, total: Variable) -> Expr:
        """One test for both ends, on a core that cannot saturate."""
        k, layer = job.dense.k, job.dense.layer
        total.set(total >> layer.shift)
        with k.when(total.outside(layer.high)):
            k.pin(total)
            total.set(((total >> 31) ^ -1) & layer.high)
        return total


CORE = Rv32(
    processor=Processor("riscv32-none-elf", "generic-rv32", "+m,+c,-relax"),
    counting=Counting("riscv", NO_TIMING),
    rows=16,
    wide_rows=8,
    unroll=(32, 128),
    spread=(1024, 1 << 15),
    reach=2048,
)
