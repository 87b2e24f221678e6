"""How the Xtensa instructions that kernels use lie in their two or three bytes, low byte first.

Names and operands are those of the Xtensa ISA Reference Manual. A register is its number, a branch
takes its distance from 4 bytes past its own start, and a MAC16 register is 0..3.
"""

import functools
from collections.abc import Sequence
from dataclasses import dataclass

ACCLO = 16  # the special register with the low word of MAC16's accumulator
LOW_LOW, HIGH_LOW, LOW_HIGH, HIGH_HIGH = range(4)  # the halves that MAC16 multiplies


@dataclass(frozen=True)
class Field:
    """An operand. Its code is its place in `values`, with the top bit flipped if it is `signed`."""

    values: Sequence[int]
    pieces: tuple[tuple[int, int], ...]  # (position, width), from the code's low bits up
    signed: bool = False

    def encode(self, value: int) -> int:
        return self._spread(self.values.index(value) ^ self._sign)

    def decode(self, word: int) -> int:
        code = 0
        for position, width in reversed(self.pieces):
            code = (code << width) | ((word >> position) & ((1 << width) - 1))
        return self.values[code ^ self._sign]

    @property
    def mask(self) -> int:
        return self._spread(-1)

    @property
    def _sign(self) -> int:
        return len(self.values) // 2 if self.signed else 0

    def _spread(self, code: int) -> int:
        word = 0
        for position, width in self.pieces:
            word |= (code & ((1 << width) - 1)) << position
            code >>= width
        return word


def _unsigned(*pieces: tuple[int, int], step: int = 1, first: int = 0) -> Field:
    count = 1 << sum(width for _, width in pieces)
    return Field(range(first, first + count * step, step), pieces)


def _signed(*pieces: tuple[int, int], step: int = 1) -> Field:
    half = step << (sum(width for _, width in pieces) - 1)
    return Field(range(-half, half, step), pieces, signed=True)


@dataclass(frozen=True)
class Form:
    """One encoding of an instruction."""

    name: str
    bits: int  # with every operand's code 0
    fields: tuple[Field, ...]
    size: int = 3

    def fits(self, operands: Sequence[int]) -> bool:
        return all(
            value in field.values for field, value in zip(self.fields, operands, strict=True)
        )

    def encode(self, operands: Sequence[int]) -> bytes:
        word = self.bits + sum(map(Field.encode, self.fields, operands))
        return word.to_bytes(self.size, "little")


_T, _S, _R = (_unsigned((position, 4)) for position in (4, 8, 12))
_NEAR, _SPECIAL = _signed((16, 8)), _unsigned((8, 8))
COMPARED = (-1, 1, 2, 3, 4, 5, 6, 7, 8, 10, 12, 16, 32, 64, 128, 256)  # what a branch can hold
COMPARED_UNSIGNED = (32768, 65536, *COMPARED[2:])
_HALVES, _LOADED = _unsigned((16, 2)), _unsigned((12, 2))
_MX, _MY = _unsigned((14, 1)), _unsigned((6, 1), first=2)

_WIDE: tuple[tuple[tuple[Field, ...], dict[str, int]], ...] = (
    ((), {"memw": 0x0020C0}),
    ((_S,), {"ssr": 0x400000, "ssl": 0x401000, "callx8": 0x0000E0}),
    ((_R, _T), {"neg": 0x600000, "srl": 0x910000, "sra": 0xB10000}),
    ((_R, _S), {"sll": 0xA10000}),
    ((_T, _S), {"nsau": 0x40F000}),
    ((_R, _S, _T), {
        "and": 0x100000, "or": 0x200000, "xor": 0x300000, "sub": 0xC00000,
        "addx2": 0x900000, "addx4": 0xA00000, "addx8": 0xB00000,
        "mull": 0x820000, "muluh": 0xA20000, "mulsh": 0xB20000,
        "quou": 0xC20000, "quos": 0xD20000, "remu": 0xE20000, "rems": 0xF20000,
        "min": 0x430000, "max": 0x530000, "minu": 0x630000, "maxu": 0x730000,
        "moveqz": 0x830000, "movnez": 0x930000,
    }),
    ((_R, _S, Field(range(32, 0, -1), ((4, 4), (20, 1)))), {"slli": 0x010000}),
    ((_R, _T, _unsigned((8, 4), (20, 1))), {"srai": 0x210000}),
    ((_R, _T, _S), {"srli": 0x410000}),
    ((_R, _T, _unsigned((8, 4), (16, 1)), _unsigned((20, 4), first=1)), {"extui": 0x040000}),
    ((_R, _S, _unsigned((4, 4), first=7)), {"sext": 0x230000}),
    ((_T, _signed((16, 8), (8, 4))), {"movi": 0x00A002}),
    ((_T, _S, _signed((16, 8))), {"addi": 0x00C002}),
    ((_T, _S, _signed((16, 8), step=256)), {"addmi": 0x00D002}),
    ((_T, _S, _unsigned((16, 8))), {"l8ui": 0x000002, "s8i": 0x004002}),
    ((_T, _S, _unsigned((16, 8), step=2)), {"l16ui": 0x1002, "l16si": 0x9002, "s16i": 0x5002}),
    ((_T, _S, _unsigned((16, 8), step=4)), {"l32i": 0x002002, "s32i": 0x006002}),
    # Back from the instruction's address, rounded up to a word.
    ((_T, _unsigned((8, 16), step=4, first=-(1 << 18))), {"l32r": 0x000001}),
    # On from 4 bytes past the instruction's address, rounded down to a word.
    ((_signed((6, 18), step=4),), {"call0": 0x000005}),
    ((_signed((6, 18)),), {"j": 0x000006}),
    ((_S, _unsigned((12, 12), step=8)), {"entry": 0x000036}),
    ((_S, _unsigned((16, 8))), {"loop": 0x008076}),
    ((_S, _signed((12, 12))), {"beqz": 0x16, "bnez": 0x56, "bltz": 0x96, "bgez": 0xD6}),
    ((_S, Field(COMPARED, ((12, 4),)), _NEAR), {
        "beqi": 0x26, "bnei": 0x66, "blti": 0xA6, "bgei": 0xE6,
    }),
    ((_S, Field(COMPARED_UNSIGNED, ((12, 4),)), _NEAR), {"bltui": 0xB6, "bgeui": 0xF6}),
    ((_S, _T, _NEAR), {
        "beq": 0x1007, "bne": 0x9007, "blt": 0x2007, "bge": 0xA007, "bltu": 0x3007, "bgeu": 0xB007,
    }),
    ((_T, _SPECIAL), {"wsr": 0x130000, "xsr": 0x610000}),
    ((_LOADED, _S), {"ldinc": 0x800004}),
    ((_HALVES, _MX, _T), {"mula.da": 0x680004}),
    ((_HALVES, _MX, _T, _LOADED, _S), {"mula.da.ldinc": 0x480004}),
    ((_HALVES, _MX, _MY, _LOADED, _S), {"mula.dd.ldinc": 0x080004}),
)  # fmt: skip
_NARROW: tuple[tuple[tuple[Field, ...], dict[str, int]], ...] = (
    ((), {"ret": 0xF00D, "retw": 0xF01D, "nop": 0xF03D}),
    ((_T, _S), {"mov": 0x000D}),
    ((_R, _S, _T), {"add": 0x000A}),
    ((_R, _S, Field((-1, *range(1, 16)), ((4, 4),))), {"addi": 0x000B}),
    ((_S, Field((*range(96), *range(-32, 0)), ((12, 4), (4, 3)))), {"movi": 0x000C}),
    ((_T, _S, _unsigned((12, 4), step=4)), {"l32i": 0x0008, "s32i": 0x0009}),
    ((_S, _unsigned((12, 4), (4, 2))), {"beqz": 0x008C, "bnez": 0x00CC}),
)

FORMS: dict[str, list[Form]] = {}  # each instruction's, the shortest first
for _size, _table in ((2, _NARROW), (3, _WIDE)):
    for _fields, _family in _table:
        for _name, _bits in _family.items():
            FORMS.setdefault(_name, []).append(Form(_name, _bits, _fields, _size))

_FIXED_BITS = [
    (form, ((1 << 8 * form.size) - 1) ^ sum(field.mask for field in form.fields))
    for forms in FORMS.values()
    for form in forms
]


@functools.lru_cache(1 << 14)
def form_for(name: str, operands: tuple[int, ...], least: int = 0) -> Form | None:
    """The shortest form, of at least this many bytes, that holds these operands."""
    return next((form for form in FORMS[name] if form.size >= least and form.fits(operands)), None)


def decode(code: bytes) -> tuple[Form, list[int]]:
    """The instruction that the code starts with, and its operands."""
    word = int.from_bytes(code[:3], "little")
    for form, fixed in _FIXED_BITS:
        if word & fixed == form.bits:
            return form, [field.decode(word) for field in form.fields]
    raise ValueError(f"{code[:3].hex()} is no Xtensa instruction that a kernel uses")
