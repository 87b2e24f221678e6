"""What the blocks that Unicorn ran would cost: modelled cycles, or else instructions."""

import functools
from collections.abc import Callable, Mapping
from dataclasses import dataclass

import capstone
from capstone import arm

from microdelta_firmware.compiler.cores.native import Timing

Block = tuple[int, int]  # address, bytes

_SINGLE = {"ldr", "ldrb", "ldrh", "ldrsb", "ldrsh", "str", "strb", "strh"}
_BRANCHES = {arm.ARM_INS_B, arm.ARM_INS_BL, arm.ARM_INS_BX, arm.ARM_INS_BLX}
_TESTS = {arm.ARM_INS_CBZ, arm.ARM_INS_CBNZ}


@dataclass(frozen=True)
class _Instruction:
    cycles: int = 1
    if_taken: int = 0  # more
    always_taken: bool = False
    overlaps: bool = False  # takes a cycle less after another that does


def _time_thumb(instruction: capstone.CsInsn, timing: Timing) -> _Instruction:
    name, operands = instruction.insn_name(), instruction.op_str
    listed = operands.partition("{")[2].rstrip("}").split(", ") if "{" in operands else []
    cycles = 1 + len(listed) + (name in _SINGLE) + 2 * (name in ("ldrd", "strd"))
    if not (instruction.id in _BRANCHES | _TESTS or "pc" in listed or operands.startswith("pc,")):
        return _Instruction(cycles, overlaps=name in _SINGLE and timing.overlap)
    always = instruction.id not in _TESTS and instruction.cc in (arm.ARM_CC_AL, arm.ARM_CC_INVALID)
    long = name == "bl" or "pc" in listed
    return _Instruction(cycles, 2 if long else timing.taken_branch, always)


@functools.lru_cache(4096)
def _decode(mode: tuple[int, int], timing: Timing | None, code: bytes) -> list[_Instruction]:
    # A decoder remembers IT blocks, so each block gets a fresh one.
    decoder = capstone.Cs(*mode)
    if timing is None:
        return [_Instruction() for _ in decoder.disasm_lite(code, 0)]
    decoder.detail = True
    return [_time_thumb(each, timing) for each in decoder.disasm(code, 0)]


def total_cost(
    mode: tuple[int, int],
    timing: Timing | None,
    edges: Mapping[tuple[Block, int], int],
    read: Callable[[int, int], bytes],
) -> int:
    """From how often each block ran and which address came next. `mode` is Capstone's."""
    blocks = {block: _decode(mode, timing, read(*block)) for block, _ in edges}
    first = {address: instructions[0] for (address, _), instructions in blocks.items()}
    total = 0
    for ((address, size), following), runs in edges.items():
        instructions = blocks[address, size]
        last, cycles = instructions[-1], 0
        if last.always_taken or following != address + size:
            cycles, successor = last.if_taken, _Instruction()
        else:
            successor = first.get(following, _Instruction())
        for one, after in zip(instructions, [*instructions[1:], successor], strict=True):
            cycles += one.cycles - (one.overlaps and after.overlaps)
        total += runs * cycles
    return total
