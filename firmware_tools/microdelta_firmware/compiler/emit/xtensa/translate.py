"""RV32E assembly, as LLVM writes it, to Xtensa: one instruction at a time.

RV32E's 13 registers each have an Xtensa register, which leaves a1 and two to spare. The kernel's
functions call each other with CALL0 and keep RISC-V's conventions, on a stack of their own inside
one windowed frame: a1 must stay where ENTRY put it, since an interrupt spills windows below it.
Calls out to the firmware use CALLX8, which finds its arguments in a10 and up and keeps a0 to a7.
"""

import re
from collections.abc import Callable

from microdelta_firmware.compiler.emit.xtensa.assembler import Assembler
from microdelta_firmware.compiler.emit.xtensa.encoding import COMPARED, COMPARED_UNSIGNED, form_for

LINK, STACK, FIRST_ARGUMENT = 0, 2, 10
_REGISTERS = {"ra": LINK, "sp": STACK, "s0": 3, "s1": 4, "t2": 5, "t0": 8, "t1": 9} | {
    f"a{number}": FIRST_ARGUMENT + number for number in range(6)
}
_SPARE = (6, 7)

_SAME = {
    **{name: name for name in ("add", "sub", "and", "or", "xor", "min", "max", "minu", "maxu")},
    "mul": "mull", "mulhu": "muluh", "mulh": "mulsh", "neg": "neg", "mv": "mov", "clz": "nsau",
    "div": "quos", "divu": "quou", "rem": "rems", "remu": "remu",
    "sh1add": "addx2", "sh2add": "addx4", "sh3add": "addx8",
    "th.mveqz": "moveqz", "th.mvnez": "movnez",
}  # fmt: skip
_MEMORY = {
    "lw": "l32i", "lh": "l16si", "lhu": "l16ui", "lbu": "l8ui", "lb": "l8ui",
    "sw": "s32i", "sh": "s16i", "sb": "s8i",
}  # fmt: skip
# LLVM's short forms, as what they stand for.
_ALIASES = {
    "beqz": "beq {0} zero {1}", "bnez": "bne {0} zero {1}", "bltz": "blt {0} zero {1}",
    "bgez": "bge {0} zero {1}", "blez": "bge zero {0} {1}", "bgtz": "blt zero {0} {1}",
    "sgtz": "slt {0} zero {1}", "sltz": "srli {0} {1} 31", "not": "xori {0} {1} -1",
    "zext.b": "andi {0} {1} 255", "zext.h": "andi {0} {1} 65535",
    "sext.b": "th.ext {0} {1} 7 0", "sext.h": "th.ext {0} {1} 15 0",
}  # fmt: skip
_BRANCHES = ("beq", "bne", "blt", "bge", "bltu", "bgeu")
_OPPOSITE_ORDER = {"blt": "bge", "bge": "blt"}


class UntranslatableError(Exception):
    """An instruction that has no translation here."""


class Translator:
    """Writes into an Assembler. `literals` must then be placed before that code, by their labels.

    A method named `_rv_NAME` translates that instruction, and is given its operands as text.
    """

    def __init__(self, code: Assembler, literals: dict[int, str]) -> None:
        self._code, self._literals = code, literals
        # What each spare register holds: (a register or None, plus this). The stalest is first.
        self._spare: dict[int, tuple[int | None, int] | None] = dict.fromkeys(_SPARE)

    def label(self, name: str, aligned: bool) -> None:
        self._code.mark(name, aligned)
        self._forget_all()

    def instruction(self, name: str, *operands: str) -> None:
        method: Callable[..., None] | None = getattr(self, f"_rv_{name.replace('.', '_')}", None)
        if name in _ALIASES:
            self.instruction(*_ALIASES[name].format(*operands).split())
        elif name in _SAME:
            self._set(_SAME[name], operands[0], *map(self._read, operands[1:]))
        elif name in _MEMORY:
            self._access(name, *operands)
        elif name in _BRANCHES:
            self._code.refer(*self._test(name, *operands[:2]), label=operands[2])
        elif method:
            method(*operands)
        else:
            raise UntranslatableError(name)

    # Operands. An operand that is a number, or `zero`, is put in a spare register.

    def _read(self, operand: str) -> int:
        if operand in _REGISTERS:
            return _REGISTERS[operand]
        return self._holding(None, _number(operand))

    def _holding(self, base: int | None, value: int) -> int:
        """A spare register with base + value."""
        register = next((r for r, held in self._spare.items() if held == (base, value)), None)
        if register is None:
            register = next(iter(self._spare))
            if base is None:
                self._constant(register, value)
            else:
                self._code.offset(register, base, value)
        del self._spare[register]
        self._spare[register] = (base, value)
        return register

    def _scratch(self) -> int:
        """A spare register other than the one that was read last."""
        register = next(iter(self._spare))
        del self._spare[register]
        self._spare[register] = None
        return register

    def _constant(self, to: int, value: int) -> None:
        if form_for("movi", (to, value)):
            self._code.put("movi", to, value)
        else:
            value %= 1 << 32
            self._code.refer("l32r", to, label=self._literals.setdefault(value, f"={value}"))

    def _changing(self, operand: str) -> int:
        register = _REGISTERS[operand]
        for spare, held in self._spare.items():
            if held and held[0] == register:
                self._spare[spare] = None
        return register

    def _forget_all(self) -> None:
        self._spare = dict.fromkeys(_SPARE)

    def _set(self, name: str, to: str, *operands: int) -> None:
        self._code.put(name, self._changing(to), *operands)

    # Memory.

    def _access(self, name: str, value: str, address: str) -> None:
        offset_text, base_name = re.split(r"[()]", address)[:2]
        ours, base, offset = _MEMORY[name], self._read(base_name), int(offset_text)
        if not form_for(ours, (0, base, offset)):
            near = offset % 256
            # An offset that is no multiple of the size goes with a base that is none either.
            near = near if form_for(ours, (0, base, near)) else 0
            base, offset = self._holding(base, offset - near), near
        if name.startswith("s"):
            self._code.put(ours, self._read(value), base, offset, stack=base_name == "sp")
            return
        self._set(ours, value, base, offset)
        if name == "lb":
            self._set("sext", value, self._read(value), 7)

    # Constants and logic.

    def _rv_li(self, to: str, value: str) -> None:
        self._constant(self._changing(to), int(value))

    def _rv_lui(self, to: str, value: str) -> None:
        self._constant(self._changing(to), int(value) << 12)

    def _rv_addi(self, to: str, source: str, value: str) -> None:
        base = self._read(source)
        self._code.offset(self._changing(to), base, int(value))

    def _rv_andi(self, to: str, source: str, value: str) -> None:
        mask = int(value)
        if mask > 0 and not mask & (mask + 1):
            self._set("extui", to, self._read(source), 0, mask.bit_length())
        else:
            self.instruction("and", to, source, value)

    def _rv_ori(self, to: str, source: str, value: str) -> None:
        self.instruction("or", to, source, value)

    def _rv_xori(self, to: str, source: str, value: str) -> None:
        self.instruction("xor", to, source, value)

    def _rv_andn(self, to: str, kept: str, cleared: str) -> None:
        a, b, both = self._read(kept), self._read(cleared), self._scratch()
        self._code.put("and", both, a, b)
        self._set("xor", to, a, both)

    def _rv_orn(self, to: str, kept: str, inverted: str) -> None:
        ones, other = self._read("-1"), self._scratch()
        self._code.put("xor", other, _REGISTERS[inverted], ones)
        self._set("or", to, _REGISTERS[kept], other)

    def _rv_xnor(self, to: str, a: str, b: str) -> None:
        self.instruction("xor", to, a, b)
        self.instruction("not", to, to)

    def _rv_mulhsu(self, to: str, signed: str, unsigned: str) -> None:
        a, b, excess = _REGISTERS[signed], _REGISTERS[unsigned], self._scratch()
        self._code.put("srai", excess, a, 31)
        self._code.put("and", excess, excess, b)
        self._set("muluh", to, a, b)
        self._set("sub", to, self._read(to), excess)

    # Shifts.

    def _rv_slli(self, to: str, source: str, bits: str) -> None:
        self._set("slli", to, self._read(source), int(bits))

    def _rv_srai(self, to: str, source: str, bits: str) -> None:
        self._set("srai", to, self._read(source), int(bits))

    def _rv_srli(self, to: str, source: str, bits: str) -> None:
        if int(bits) < 16:
            self._set("srli", to, self._read(source), int(bits))
        else:
            self._set("extui", to, self._read(source), int(bits), 32 - int(bits))

    def _shift(self, prepare: str, name: str, to: str, source: str, bits: str) -> None:
        self._code.put(prepare, self._read(bits))
        self._set(name, to, self._read(source))

    def _rv_sll(self, to: str, source: str, bits: str) -> None:
        self._shift("ssl", "sll", to, source, bits)

    def _rv_srl(self, to: str, source: str, bits: str) -> None:
        self._shift("ssr", "srl", to, source, bits)

    def _rv_sra(self, to: str, source: str, bits: str) -> None:
        self._shift("ssr", "sra", to, source, bits)

    def _rv_th_extu(self, to: str, source: str, high: str, low: str) -> None:
        extract = (self._read(source), int(low), int(high) - int(low) + 1)
        if form_for("extui", (0, *extract)):
            self._set("extui", to, *extract)
        else:
            self._field("srli", to, source, int(high), int(low))

    def _rv_th_ext(self, to: str, source: str, high: str, low: str) -> None:
        if not int(low) and form_for("sext", (0, 0, int(high))):
            self._set("sext", to, self._read(source), int(high))
        else:
            self._field("srai", to, source, int(high), int(low))

    def _field(self, right: str, to: str, source: str, high: int, low: int) -> None:
        if high < 31:
            self.instruction("slli", to, source, str(31 - high))
        self.instruction(right, to, to if high < 31 else source, str(31 - high + low))

    # Comparisons.

    def _test(self, name: str, a: str, b: str) -> tuple[str, *tuple[int, ...]]:
        """The branch that is taken if `a NAME b`, without its label."""
        if a == "zero" and name in _OPPOSITE_ORDER:  # 0 < b is b >= 1
            name, a, b = _OPPOSITE_ORDER[name], b, "1"
        if b not in _REGISTERS:
            unsigned = name.endswith("u")
            if not _number(b) and not unsigned:
                return f"{name}z", self._read(a)
            if _number(b) in (COMPARED_UNSIGNED if unsigned else COMPARED):
                return f"{name}i", self._read(a), _number(b)
        return name, self._read(a), self._read(b)

    def _flag(self, name: str, to: str, a: str, b: str) -> None:
        code, test, done = self._code, self._test(name, a, b), self._code.new_label()
        flag = self._scratch() if to in (a, b) else _REGISTERS[to]
        code.put("movi", flag, 1)
        code.refer(*test, label=done)
        code.put("movi", flag, 0)
        code.mark(done)
        code.offset(self._changing(to), flag, 0)

    def _rv_slt(self, to: str, a: str, b: str) -> None:
        self._flag("blt", to, a, b)

    def _rv_sltu(self, to: str, a: str, b: str) -> None:
        self._flag("bltu", to, a, b)

    _rv_slti, _rv_sltiu = _rv_slt, _rv_sltu

    def _rv_seqz(self, to: str, source: str) -> None:
        self.instruction("clz", to, source)  # 32 only for 0
        self.instruction("srli", to, to, "5")

    def _rv_snez(self, to: str, source: str) -> None:
        self.instruction("minu", to, source, "1")

    # Jumps and calls.

    def _rv_j(self, label: str) -> None:
        self._code.refer("j", label=label)

    _rv_tail = _rv_j

    def _rv_call(self, label: str) -> None:
        self._code.refer("call0", label=label)
        self._forget_all()

    def _rv_ret(self) -> None:
        self._code.put("ret")

    def _rv_jalr(self, function: str) -> None:
        """Only the firmware's functions are called through a pointer."""
        self._code.put("callx8", self._read(function))
        self._forget_all()

    def _rv_jr(self, function: str) -> None:
        self._rv_jalr(function)
        self._rv_ret()


def _number(operand: str) -> int:
    return 0 if operand == "zero" else int(operand)
