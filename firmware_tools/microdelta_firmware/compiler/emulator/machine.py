"""A 32-bit core under Unicorn."""

from collections import Counter
from collections.abc import Callable
from typing import Any

import unicorn
from unicorn import arm_const as arm
from unicorn import riscv_const as riscv

from microdelta_firmware.compiler.emulator.timing import Block, total_cost

Uc: Any = vars(unicorn)["Uc"]  # it has no type annotations

CODE, _CALLBACKS, _STOP, _RAM = 0x1000_0000, 0x1800_0000, 0x1900_0000, 0x2000_0000
_PAGE, _STACK_BYTES, _DEADLINE_US = 4096, 4096, 120_000_000
_MODELS = {
    "m0": arm.UC_CPU_ARM_CORTEX_M0,
    "m3": arm.UC_CPU_ARM_CORTEX_M3,
    "m4": arm.UC_CPU_ARM_CORTEX_M4,
}
CORES = (*_MODELS, "rv32")


def _pages(size: int) -> int:
    return -(-size // _PAGE) * _PAGE


class Machine:
    """Holds one piece of code at CODE. Touching memory that was not given to it is an error."""

    def __init__(self, core: str, code: bytes) -> None:
        self.core, self._thumb = core, int(core != "rv32")
        self._cpu: Any
        if self._thumb:
            self._cpu = Uc(unicorn.UC_ARCH_ARM, unicorn.UC_MODE_THUMB)
            self._cpu.ctl_set_cpu_model(_MODELS[core])
            self._arguments = [arm.UC_ARM_REG_R0 + i for i in range(4)]
            self._sp, self._link, self._pc = arm.UC_ARM_REG_SP, arm.UC_ARM_REG_LR, arm.UC_ARM_REG_PC
        else:
            self._cpu = Uc(unicorn.UC_ARCH_RISCV, unicorn.UC_MODE_RISCV32)
            self._arguments = [riscv.UC_RISCV_REG_A0 + i for i in range(4)]
            self._sp, self._link, self._pc = (
                riscv.UC_RISCV_REG_SP,
                riscv.UC_RISCV_REG_RA,
                riscv.UC_RISCV_REG_PC,
            )
        self._cpu.mem_map(CODE, _pages(len(code) + 4))
        self._cpu.mem_write(CODE, code)
        self._cpu.mem_map(_STOP, _PAGE)
        self._cpu.mem_map(_CALLBACKS, _PAGE)
        self._cpu.mem_write(
            _CALLBACKS, (b"\x70\x47" if self._thumb else b"\x82\x80") * (_PAGE // 2)
        )
        self._callbacks, self._free = 0, _RAM
        self._stack = self.allocate(_STACK_BYTES) + _STACK_BYTES

    def allocate(self, size: int) -> int:
        """Zeroed RAM that ends within 3 bytes of a hole, so that an overrun faults."""
        start, mapped = self._free, _pages(size + 1)
        self._cpu.mem_map(start, mapped)
        self._free += mapped + _PAGE
        return start + mapped - -(-size // 4) * 4

    def read(self, address: int, size: int) -> bytes:
        return bytes(self._cpu.mem_read(address, size))

    def write(self, address: int, data: bytes) -> None:
        self._cpu.mem_write(address, data)

    def callback(self, function: Callable[..., int]) -> int:
        """A function pointer that runs `function` on four arguments, at no cost."""
        address = _CALLBACKS + 4 * self._callbacks
        self._callbacks += 1

        def on_call(*_: object) -> None:
            result = function(*map(self._cpu.reg_read, self._arguments))
            self._cpu.reg_write(self._arguments[0], result)

        self._cpu.hook_add(unicorn.UC_HOOK_CODE, on_call, begin=address, end=address)
        return address | self._thumb

    def call(self, offset: int, *arguments: int) -> int:
        """Run the function at CODE + offset, and give its signed result."""
        for register, value in zip(self._arguments, arguments, strict=False):
            self._cpu.reg_write(register, value)
        self._cpu.reg_write(self._sp, self._stack)
        self._cpu.reg_write(self._link, _STOP | self._thumb)
        self._cpu.emu_start(CODE + offset | self._thumb, _STOP, timeout=_DEADLINE_US)
        if self._cpu.reg_read(self._pc) != _STOP:
            raise TimeoutError("the kernel did not return")
        return int(self._cpu.reg_read(self._arguments[0]) ^ 1 << 31) - (1 << 31)

    def cost(self, work: Callable[[], object]) -> int:
        """The modelled cycles of the calls that `work` makes; on RV32, their instructions."""
        edges: Counter[tuple[Block, int]] = Counter()
        last: Block | None = None

        def on_block(_: object, address: int, size: int, __: object) -> None:
            nonlocal last
            if last:
                edges[last, address] += 1
            last = (address, size) if address < _CALLBACKS else None

        self._cpu.ctl_flush_tb()  # blocks translated without the hook would not report
        hook = self._cpu.hook_add(unicorn.UC_HOOK_BLOCK, on_block)
        try:
            work()
        finally:
            self._cpu.hook_del(hook)
        on_block(None, _STOP, 0, None)
        return total_cost(self.core, edges, self.read)
