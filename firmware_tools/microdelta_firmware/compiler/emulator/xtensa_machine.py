"""An Xtensa core, for the instructions that kernels use. Unicorn has none.

Each run of instructions up to a branch becomes a Python function, which gives the next address.
"""

from collections.abc import Callable

from microdelta_firmware.compiler.cores.native import Counting
from microdelta_firmware.compiler.emit.xtensa.encoding import decode
from microdelta_firmware.compiler.emit.xtensa.translate import FIRST_ARGUMENT, LINK, STACK

_WORD, _SIGN = 0xFFFF_FFFF, 0x8000_0000
_STOP = _WORD  # a return address; any other is an offset in the code
_AREA_BITS = 23  # an address is an area's number, then the offset in it
_STACK_BYTES, _MOST_INSTRUCTIONS = 4096, 1_000_000_000

# `a` has the 16 registers as unsigned numbers, `m` those of MAC16, and `x` the special ones.
# {0}, {1}... are the operands, and {next} is the following instruction's address.
_VALUES = {  # of the register that is the first operand, before they wrap
    "mov": "a[{1}]", "movi": "{1}", "neg": "-a[{1}]",
    "add": "a[{1}] + a[{2}]", "sub": "a[{1}] - a[{2}]", "addi": "a[{1}] + {2}",
    "addmi": "a[{1}] + {2}", **{f"addx{n}": f"{n} * a[{{1}}] + a[{{2}}]" for n in (2, 4, 8)},
    "and": "a[{1}] & a[{2}]", "or": "a[{1}] | a[{2}]", "xor": "a[{1}] ^ a[{2}]",
    "mull": "a[{1}] * a[{2}]", "muluh": "(a[{1}] * a[{2}]) >> 32",
    "mulsh": "(signed(a[{1}]) * signed(a[{2}])) >> 32",
    "quou": "a[{1}] // a[{2}]", "remu": "a[{1}] % a[{2}]", "quos": "quotient(a[{1}], a[{2}])",
    "rems": "a[{1}] - a[{2}] * quotient(a[{1}], a[{2}])",
    "minu": "min(a[{1}], a[{2}])", "min": "min(signed(a[{1}]), signed(a[{2}]))",
    "maxu": "max(a[{1}], a[{2}])", "max": "max(signed(a[{1}]), signed(a[{2}]))",
    "moveqz": "a[{0} if a[{2}] else {1}]", "movnez": "a[{1} if a[{2}] else {0}]",
    "slli": "a[{1}] << {2}", "srli": "a[{1}] >> {2}", "srai": "signed(a[{1}]) >> {2}",
    "sll": "a[{1}] << (32 - x.shift)", "srl": "a[{1}] >> x.shift",
    "sra": "signed(a[{1}]) >> x.shift", "extui": "(a[{1}] >> {2}) % (1 << {3})",
    "sext": "(a[{1}] + (1 << {2})) % (2 << {2}) - (1 << {2})", "nsau": "32 - a[{1}].bit_length()",
    "l8ui": "load(a[{1}] + {2}, 1)", "l16ui": "load(a[{1}] + {2}, 2)",
    "l16si": "half(load(a[{1}] + {2}, 2), 0)", "l32i": "load(a[{1}] + {2}, 4)",
    "l32r": "literal(({next} & ~3) + {1})",
}  # fmt: skip
_LOAD_NEXT = "a[{4}] += 4; m[{3}] = load(a[{4}], 4)"
_MULTIPLY = "x.sum += half(m[{1}], {0} & 1) * half(%s[{2}], {0} >> 1)"
_EFFECTS = {
    "nop": "pass", "memw": "pass", "s8i": "store(a[{1}] + {2}, 1, a[{0}])",
    "s16i": "store(a[{1}] + {2}, 2, a[{0}])", "s32i": "store(a[{1}] + {2}, 4, a[{0}])",
    "ssr": "x.shift = a[{0}] % 32", "ssl": "x.shift = 32 - a[{0}] % 32",
    "wsr": "x.sum = a[{0}]", "xsr": f"a[{{0}}], x.sum = x.sum & {_WORD}, a[{{0}}]",
    "ldinc": "a[{1}] += 4; m[{0}] = load(a[{1}], 4)", "mula.da": _MULTIPLY % "a",
    "mula.da.ldinc": f"{_MULTIPLY % 'a'}; {_LOAD_NEXT}",
    "mula.dd.ldinc": f"{_MULTIPLY % 'm'}; {_LOAD_NEXT}",
    # There is one window: only the code's start has an ENTRY, and what it calls out to is Python.
    "entry": "a[2:8] = a[10:]; a[1] -= {1}", "callx8": "a[10] = call_back(a[{0}], a[10:14])",
}  # fmt: skip
_JUMPS = {
    "j": "return {next} + 1 + {0}", "ret": "return a[0]", "retw": "a[10] = a[2]; return a[0]",
    "call0": "a[0] = {next}; return (({next} - 3) & ~3) + 4 + {0}",
    "loop": "x.turns, x.top = a[{0}] - 1, {next}; return {next}",
}  # fmt: skip
_TESTS = {"beq": "==", "bne": "!=", "blt": "<", "bge": ">="}


def _signed(value: int) -> int:
    return (value ^ _SIGN) - _SIGN


def _half(word: int, high: int) -> int:
    return ((word >> 16 if high else word & 0xFFFF) ^ 0x8000) - 0x8000


def _quotient(dividend: int, divisor: int) -> int:
    return int(_signed(dividend) / _signed(divisor))


def _branch(name: str, operands: list[int], at: int, following: int) -> str:
    """A name is a test, then `u` for unsigned, then `z` or `i` for a constant second operand."""
    register = "a[{}]" if "u" in name else "signed(a[{}])"
    other = 0 if name.endswith("z") else operands[1]
    second = other if name.endswith(("z", "i")) else register.format(other)
    test = f"{register.format(operands[0])} {_TESTS[name[:3]]} {second}"
    return f"return {at + 4 + operands[-1]} if {test} else {following}"


class _Special:
    shift = sum = turns = top = 0


class XtensaMachine:
    """A Machine whose cost is in instructions."""

    def __init__(self, _: Counting, code: bytes) -> None:
        self._code, self._executed = code, 0
        self._areas: list[dict[int, memoryview]] = [{}]  # each as items of 1, 2 and 4 bytes
        self._callbacks: list[Callable[..., int]] = []
        self._blocks: dict[int, tuple[Callable[[], int], int]] = {}  # with their instructions
        self._loop_ends: set[int] = set()
        self._registers = [0] * 16
        self._scope = {
            "a": self._registers, "m": [0] * 4, "x": _Special(),
            "signed": _signed, "half": _half, "quotient": _quotient,
            "load": self._load, "store": self._store,
            "literal": lambda at: int.from_bytes(code[at : at + 4], "little"),
            "call_back": lambda number, values: self._callbacks[number - 1](*values) & _WORD,
        }  # fmt: skip
        self._stack = self.allocate(_STACK_BYTES) + _STACK_BYTES

    def allocate(self, size: int) -> int:
        area = memoryview(bytearray(-(-size // 4) * 4))
        self._areas.append({1: area, 2: area.cast("H"), 4: area.cast("I")})
        return (len(self._areas) - 1) << _AREA_BITS

    def read(self, address: int, size: int) -> bytes:
        return bytes(self._span(address, size))

    def write(self, address: int, data: bytes) -> None:
        self._span(address, len(data))[:] = data

    def callback(self, function: Callable[..., int]) -> int:
        self._callbacks.append(function)
        return len(self._callbacks)

    def call(self, offset: int, *arguments: int) -> int:
        registers, blocks, executed = self._registers, self._blocks, 0
        for number, value in enumerate(arguments, FIRST_ARGUMENT):
            registers[number] = value & _WORD
        registers[LINK], registers[1], registers[STACK] = _STOP, self._stack, self._stack
        while offset != _STOP:
            run, count = blocks.get(offset) or blocks.setdefault(offset, self._translate(offset))
            offset, executed = run(), executed + count
            if executed > _MOST_INSTRUCTIONS:
                raise TimeoutError("the kernel did not return")
        self._executed += executed
        return _signed(registers[FIRST_ARGUMENT])

    def cost(self, work: Callable[[], object]) -> int:
        before = self._executed
        work()
        return self._executed - before

    def _span(self, address: int, size: int) -> memoryview:
        area, at = divmod(address, 1 << _AREA_BITS)
        return self._areas[area][1][at : at + size]

    def _load(self, address: int, size: int) -> int:
        if address % size:
            raise IndexError(f"an unaligned load from {address:#x}")
        return self._areas[address >> _AREA_BITS][size][address % (1 << _AREA_BITS) // size]

    def _store(self, address: int, size: int, value: int) -> None:
        if address % size:
            raise IndexError(f"an unaligned store to {address:#x}")
        items = self._areas[address >> _AREA_BITS][size]
        items[address % (1 << _AREA_BITS) // size] = value % (1 << 8 * size)

    def _translate(self, at: int) -> tuple[Callable[[], int], int]:
        lines: list[str] = []
        while True:
            form, operands = decode(self._code[at : at + 3])
            name, following = form.name, at + form.size
            if name == "loop":
                self._loop_ends.add(at + 4 + operands[-1])
            if name in _VALUES:
                line = f"a[{{0}}] = ({_VALUES[name]}) & {_WORD}"
            else:
                line = (_EFFECTS | _JUMPS).get(name) or _branch(name, operands, at, following)
            lines.append(line.format(*operands, next=following))
            count, at = len(lines), following
            if "return" in line:
                break
            if at in self._loop_ends:
                lines.append(f"x.turns -= 1; return x.top if x.turns >= 0 else {at}")
                break
        made: dict[str, Callable[[], int]] = {}
        exec("\n ".join(["def block():", *lines]), self._scope, made)
        return made["block"], count
