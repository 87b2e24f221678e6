"""A whole kernel for Xtensa: a windowed entry, the literals, the functions and the routines."""

import functools
import re
from dataclasses import dataclass, field, replace

from microdelta_firmware.compiler.emit.machine_code import MachineCode, Processor
from microdelta_firmware.compiler.emit.native import optimise
from microdelta_firmware.compiler.emit.xtensa.assembler import Assembler
from microdelta_firmware.compiler.emit.xtensa.reshape import Reshaper
from microdelta_firmware.compiler.emit.xtensa.translate import (
    FIRST_ARGUMENT,
    LINK,
    STACK,
    Translator,
    UntranslatableError,
)

# LLVM then picks what Xtensa has too: scaled adds, min and max, bit fields and conditional moves.
_EXTENSIONS = ",+zba,+zbb,+xtheadbb,+xtheadcondmov"
_FRAME, _OWN_ARGUMENTS = 1, 2  # registers: a windowed function's stack pointer and first argument
_SPILL_BYTES = 32  # at the top of a frame that uses CALLX8, for the windows' overflow handlers


@dataclass
class _Function:
    lines: list[list[str]] = field(default_factory=list)  # an instruction's words, or a label

    @property
    def frame_bytes(self) -> int:
        moves = [line for line in self.lines if line[1:2] == ["sp"] and line[0] != "sw"]
        if any(line[0] != "addi" for line in moves):
            raise UntranslatableError("a frame of over 4 KB")
        return sum(max(-int(line[3]), 0) for line in moves)

    @property
    def callees(self) -> set[str]:
        return {line[1] for line in self.lines if line[0] in ("call", "tail")}


def compile_and_link(
    text: str, processor: Processor, routines: dict[str, bytes], fenced: bool
) -> MachineCode:
    """`processor` is plain RV32E, all of which translates. For `fenced`, see Assembler."""
    extended = replace(processor, features=processor.features + _EXTENSIONS)
    try:
        return link(_assembly(text, extended), routines, fenced)
    except UntranslatableError:  # LLVM saw a use for a rotation, a byte swap or the like
        return link(_assembly(text, processor), routines, fenced)


def _assembly(text: str, processor: Processor) -> str:
    machine, module = optimise(text, processor)
    return str(machine.emit_assembly(module))


def link(assembly: str, routines: dict[str, bytes], fenced: bool = False) -> MachineCode:
    """The firmware can call the code's start as it would the assembly's first function."""
    functions, literals = _parse(assembly), dict[int, str]()
    _reshape(functions)
    body = Assembler(fenced)
    translator = Translator(body, literals)
    for name, function in functions.items():
        translator.label(name, aligned=True)
        for first, *operands in function.lines:
            if first.endswith(":"):
                translator.label(first[:-1], aligned=False)
            else:
                translator.instruction(first, *operands)
    for name, routine in routines.items():
        body.mark(name, aligned=True)
        body.data(routine)

    code, first = Assembler(), next(iter(functions))
    _windowed_entry(code, first, _stack_bytes(functions, first))
    for value, label in literals.items():
        code.mark(label, aligned=True)
        code.data(value.to_bytes(4, "little"))
    code.extend(body)
    content, labels = code.finish()
    return MachineCode(content, {name: labels[name] for name in (*functions, *routines)})


def _parse(assembly: str) -> dict[str, _Function]:
    functions: dict[str, _Function] = {}
    lines: list[list[str]] = []
    for text in assembly.splitlines():
        line = re.findall(r"[^\s,]+", text.partition("#")[0])
        if not line or (line[0].startswith(".") and not line[0].startswith(".LBB")):
            continue
        if line[0].endswith(":") and not line[0].startswith("."):
            lines = functions.setdefault(line[0][:-1], _Function()).lines
        elif (
            line[0] == "addi" and lines and lines[-1][:2] == ["lui", line[1]] and line[2] == line[1]
        ):
            lines[-1] = ["li", line[1], str((int(lines[-1][2]) << 12) + int(line[3]))]
        else:
            lines.append(line)
    return functions


def _reshape(functions: dict[str, _Function]) -> None:
    @functools.cache
    def needs(name: str) -> frozenset[str]:
        if name not in functions:  # a routine
            return frozenset({"a0"})
        reshaper = Reshaper(name, functions[name].lines, needs)
        functions[name].lines = reshaper.reshaped()
        return reshaper.needed

    for name in functions:
        needs(name)


def _stack_bytes(functions: dict[str, _Function], name: str) -> int:
    """The most that a call takes. No function calls itself, and a routine takes none."""
    if name not in functions:
        return 0
    deepest = (_stack_bytes(functions, callee) for callee in functions[name].callees)
    return functions[name].frame_bytes + max(deepest, default=0)


def _windowed_entry(code: Assembler, function: str, stack_bytes: int) -> None:
    """The frame holds the return address, and above that the functions' stack."""
    top = -(-(4 + stack_bytes) // 16) * 16
    code.put("entry", _FRAME, top + _SPILL_BYTES)
    code.put("s32i", LINK, _FRAME, 0)
    for number in range(4):
        code.put("mov", FIRST_ARGUMENT + number, _OWN_ARGUMENTS + number)
    code.offset(STACK, _FRAME, top)
    code.refer("call0", label=function)
    code.put("mov", _OWN_ARGUMENTS, FIRST_ARGUMENT)
    code.put("l32i", LINK, _FRAME, 0)
    code.put("retw")
