"""A 32-bit core under Unicorn."""

from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import capstone
import unicorn
from unicorn import arm_const as arm
from unicorn import riscv_const as riscv

from microdelta_firmware.compiler.cores.native import Counting
from microdelta_firmware.compiler.emulator.timing import Block, total_cost

Uc: Any = vars(unicorn)["Uc"]  # it has no type annotations

CODE, _CALLBACKS, _STOP, _RAM = 0x1000_0000, 0x1800_0000, 0x1900_0000, 0x2000_0000
_PAGE, _STACK_BYTES, _DEADLINE_US = 4096, 4096, 120_000_000


@dataclass(frozen=True)
class InstructionSet:
    """As Unicorn and Capstone know it."""

    unicorn_mode: tuple[int, int]
    capstone_mode: tuple[int, int]
    registers: tuple[int, int, int, int]  # the first argument, stack pointer, link register and pc
    returns: bytes  # the instruction that does
    address_bits: int = 0  # set in the address of code


THUMB = InstructionSet(
    (unicorn.UC_ARCH_ARM, unicorn.UC_MODE_THUMB),
    (capstone.CS_ARCH_ARM, capstone.CS_MODE_THUMB | capstone.CS_MODE_MCLASS),
    (arm.UC_ARM_REG_R0, arm.UC_ARM_REG_SP, arm.UC_ARM_REG_LR, arm.UC_ARM_REG_PC),
    b"\x70\x47",
    address_bits=1,
)
RISCV = InstructionSet(
    (unicorn.UC_ARCH_RISCV, unicorn.UC_MODE_RISCV32),
    (capstone.CS_ARCH_RISCV, capstone.CS_MODE_RISCV32 | capstone.CS_MODE_RISCVC),
    (riscv.UC_RISCV_REG_A0, riscv.UC_RISCV_REG_SP, riscv.UC_RISCV_REG_RA, riscv.UC_RISCV_REG_PC),
    b"\x82\x80",
)


def _pages(size: int) -> int:
    return -(-size // _PAGE) * _PAGE


class UnicornMachine:
    """A Machine that holds its code at CODE."""

    def __init__(self, instructions: InstructionSet, counting: Counting, code: bytes) -> None:
        self._instructions, self._timing = instructions, counting.timing
        self._cpu: Any = Uc(*instructions.unicorn_mode)
        if counting.model:
            self._cpu.ctl_set_cpu_model(getattr(arm, f"UC_CPU_ARM_{counting.model}"))
        first, self._sp, self._link, self._pc = instructions.registers
        self._arguments, self._marked = range(first, first + 4), instructions.address_bits
        self._cpu.mem_map(CODE, _pages(len(code) + 4))
        self._cpu.mem_write(CODE, code)
        self._cpu.mem_map(_STOP, _PAGE)
        self._cpu.mem_map(_CALLBACKS, _PAGE)
        self._cpu.mem_write(_CALLBACKS, instructions.returns * (_PAGE // 2))
        self._callbacks, self._free = 0, _RAM
        self._stack = self.allocate(_STACK_BYTES) + _STACK_BYTES

    def allocate(self, size: int) -> int:
        start, mapped = self._free, _pages(size + 1)
        self._cpu.mem_map(start, mapped)
        self._free += mapped + _PAGE
        return start + mapped - -(-size // 4) * 4

    def read(self, address: int, size: int) -> bytes:
        return bytes(self._cpu.mem_read(address, size))

    def write(self, address: int, data: bytes) -> None:
        self._cpu.mem_write(address, data)

    def callback(self, function: Callable[..., int]) -> int:
        address = _CALLBACKS + 4 * self._callbacks
        self._callbacks += 1

        def on_call(*_: object) -> None:
            result = function(*map(self._cpu.reg_read, self._arguments))
            self._cpu.reg_write(self._arguments[0], result)

        self._cpu.hook_add(unicorn.UC_HOOK_CODE, on_call, begin=address, end=address)
        return address | self._marked

    def call(self, offset: int, *arguments: int) -> int:
        for register, value in zip(self._arguments, arguments, strict=False):
            self._cpu.reg_write(register, value)
        self._cpu.reg_write(self._sp, self._stack)
        self._cpu.reg_write(self._link, _STOP | self._marked)
        self._cpu.emu_start((CODE + offset) | self._marked, _STOP, timeout=_DEADLINE_US)
        if self._cpu.reg_read(self._pc) != _STOP:
            raise TimeoutError("the kernel did not return")
        return int(self._cpu.reg_read(self._arguments[0]) ^ (1 << 31)) - (1 << 31)

    def cost(self, work: Callable[[], object]) -> int:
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
        return total_cost(self._instructions.capstone_mode, self._timing, edges, self.read)
