"""The few Thumb instructions that the inner loops need. llvmlite has no ARM assembler.

Encodings are from the ARMv7-M Architecture Reference Manual. Registers are numbers.
"""

import struct
from collections.abc import Iterable

SP, LR, PC = 13, 14, 15
NE, PL, GE, LT, LE = 1, 5, 10, 11, 13  # conditions; xor 1 gives the opposite
LSL, LSR, ASR = range(3)


def branch_with_link(distance: int, link: bool = True) -> bytes:
    """BL, or else B.W, to `distance` bytes from the instruction; within +-4 MB."""
    halves = (distance - 4) >> 1
    return struct.pack(
        "<HH", 0xF000 | ((halves >> 11) & 0x7FF), 0xB800 | link << 14 | (halves & 0x7FF)
    )


def _mask(registers: Iterable[int]) -> int:
    return sum(1 << register for register in registers)


class Thumb:
    """ARMv6-M. Only `mov` and `add` reach past r7, and only they leave the flags alone."""

    def __init__(self) -> None:
        self.code = bytearray()

    def put(self, *halves: int) -> None:
        self.code += struct.pack(f"<{len(halves)}H", *halves)

    def mov(self, to: int, source: int) -> None:
        self.put(0x4600 | (to & 8) << 4 | source << 3 | (to & 7))

    def add(self, to: int, source: int) -> None:
        self.put(0x4400 | (to & 8) << 4 | source << 3 | (to & 7))

    def adds(self, to: int, value: int) -> None:
        """value is -255..255."""
        self.put((0x3800 if value < 0 else 0x3000) | to << 8 | abs(value))

    def movs(self, to: int, value: int) -> None:
        self.put(0x2000 | to << 8 | value)

    def cmp(self, register: int, value: int) -> None:
        self.put(0x2800 | register << 8 | value)

    def compare(self, a: int, b: int) -> None:
        self.put(0x4280 | b << 3 | a)

    def minus(self, to: int, a: int, b: int) -> None:
        self.put(0x1A00 | b << 6 | a << 3 | to)

    def shift(self, kind: int, to: int, source: int, bits: int) -> None:
        """A shift by 0 only copies, and sets the flags."""
        self.put((kind if bits else LSL) << 11 | bits << 6 | source << 3 | to)

    def ands(self, to: int, source: int) -> None:
        self.put(0x4000 | source << 3 | to)

    def muls(self, to: int, source: int) -> None:
        self.put(0x4340 | source << 3 | to)

    def negate(self, to: int) -> None:
        self.put(0x4240 | to << 3 | to)

    def mvns(self, to: int, source: int) -> None:
        self.put(0x43C0 | source << 3 | to)

    def uxth(self, to: int, source: int) -> None:
        self.put(0xB280 | source << 3 | to)

    def sxth(self, to: int, source: int) -> None:
        self.put(0xB200 | source << 3 | to)

    def store(self, size: int, source: int, base: int, offset: int) -> None:
        self.put((0x6000 if size == 4 else 0x8000) | offset // size << 6 | base << 3 | source)

    def peek(self, to: int, slot: int = 0) -> None:
        """Load the word that is this far from the top of the stack."""
        self.put(0x9800 | to << 8 | slot)

    def poke(self, source: int, slot: int) -> None:
        self.put(0x9000 | source << 8 | slot)

    def reserve(self, slots: int) -> None:
        """Make room on the stack; a negative count gives it back."""
        self.put((0xB000 if slots < 0 else 0xB080) | abs(slots))

    def ldm(self, base: int, registers: Iterable[int]) -> None:
        """Load them in rising order, and move the base on."""
        self.put(0xC800 | base << 8 | _mask(registers))

    def push(self, registers: list[int]) -> None:
        self.put(0xB400 | (LR in registers) << 8 | (_mask(registers) & 0xFF))

    def pop(self, registers: list[int]) -> None:
        self.put(0xBC00 | (PC in registers) << 8 | (_mask(registers) & 0xFF))

    def skip_if(self, condition: int) -> None:
        """Jump over one 16-bit instruction."""
        self.put(0xD000 | condition << 8)

    def back_if(self, condition: int, position: int) -> None:
        halves = (position - len(self.code) - 4) >> 1
        if halves >= -128:
            self.put(0xD000 | condition << 8 | (halves & 0xFF))
        else:
            assert halves > -1024
            self.skip_if(condition ^ 1)
            self.put(0xE000 | ((halves - 1) & 0x7FF))

    def constant(self, to: int, value: int) -> None:
        """value is 0..2^32 - 1; it is built a byte at a time, with no table of literals."""
        if value < 256:
            self.movs(to, value)
            return
        zeros = (value & -value).bit_length() - 1
        rest = value & ~0xFF if zeros < 8 and value >> zeros > 255 else value
        zeros = (rest & -rest).bit_length() - 1
        self.constant(to, rest >> zeros)
        self.shift(LSL, to, to, zeros)
        if value != rest:
            self.adds(to, value - rest)

    def offset(self, to: int, base: int, distance: int, spare: int) -> None:
        """to = base + distance, which may change `spare`."""
        if abs(distance) < 256:
            if to != base:
                self.mov(to, base)
            if distance:
                self.adds(to, distance)
        else:
            self.constant(spare, abs(distance))
            self.put((0x1A00 if distance < 0 else 0x1800) | spare << 6 | base << 3 | to)


class Thumb2(Thumb):
    """ARMv7E-M, where every register is as good as another."""

    def _shifted(self, code: int, to: int, a: int, b: int, kind: int, bits: int) -> None:
        self.put(code | a, (bits >> 2) << 12 | to << 8 | (bits & 3) << 6 | kind << 4 | b)

    def _immediate(self, code: int, to: int, value: int) -> None:
        self.put(
            code | ((value >> 11) & 1) << 10, ((value >> 8) & 7) << 12 | to << 8 | (value & 0xFF)
        )

    def plus(self, to: int, a: int, b: int, kind: int = LSL, bits: int = 0) -> None:
        """to = a + (b shifted)."""
        self._shifted(0xEB00, to, a, b, kind, bits)

    def minus(self, to: int, a: int, b: int, left: int = 0) -> None:
        """to = a - (b << left)."""
        self._shifted(0xEBA0, to, a, b, LSL, left)

    def flip_halves(self, to: int) -> None:
        """Invert the sign bit of each half."""
        self._immediate(0xF080 | to, to, 0x280)

    def cmp_large(self, register: int) -> None:
        """Compare with 2^30."""
        self._immediate(0xF1B0 | register, PC, 0x480)

    def shift(self, kind: int, to: int, source: int, bits: int) -> None:
        self._shifted(0xEA40, to, PC, source, kind if bits else LSL, bits)

    def usat(self, to: int, width: int, right: int) -> None:
        """to = clip(to >> right, 0, 2^width - 1)."""
        self._shifted(0xF3A0 if right else 0xF380, to, to, width, LSL, right)

    def smlad(self, total: int, a: int, b: int) -> None:
        """total += a.low * b.low + a.high * b.high, signed."""
        self.put(0xFB20 | a, total << 12 | total << 8 | b)

    def low_bytes(self, to: int) -> None:
        """SXTB16: widen the low byte of each half."""
        self.put(0xFA2F, 0xF080 | to << 8 | to)

    def load_next(self, to: int, base: int) -> None:
        self.put(0xF850 | base, to << 12 | 0xB04)

    def store(self, size: int, source: int, base: int, offset: int, spare: int = PC) -> None:
        """An offset from 4096 on needs a `spare` register."""
        if offset >= 4096:
            self.offset(spare, base, offset, spare)
            base, offset = spare, 0
        self.put((0xF8C0 if size == 4 else 0xF8A0) | base, source << 12 | offset)

    def store_then(self, size: int, source: int, base: int, distance: int) -> None:
        """Store at the base, then move that on by 0..255."""
        self.put((0xF840 if size == 4 else 0xF820) | base, source << 12 | 0xB00 | distance)

    def compare(self, a: int, b: int) -> None:
        self._shifted(0xEBB0, PC, a, b, LSL, 0)

    def load(self, to: int, base: int, offset: int) -> None:
        self.put(0xF8D0 | base, to << 12 | offset)

    def push(self, registers: list[int]) -> None:
        self.put(0xE92D, _mask(registers))

    def pop(self, registers: list[int]) -> None:
        self.put(0xE8BD, _mask(registers))

    def adds(self, to: int, value: int) -> None:
        self._immediate((0xF1B0 if value < 0 else 0xF110) | to, to, abs(value))

    def back_if(self, condition: int, position: int) -> None:
        halves = (position - len(self.code) - 4) >> 1
        self.put(0xF400 | condition << 6 | ((halves >> 11) & 0x3F), 0xA800 | (halves & 0x7FF))

    def constant(self, to: int, value: int) -> None:
        self._immediate(0xF240 | ((value >> 12) & 15), to, value & 0xFFF)
        if value >> 16:
            self._immediate(0xF2C0 | (value >> 28), to, (value >> 16) & 0xFFF)

    def offset(self, to: int, base: int, distance: int, spare: int) -> None:
        if abs(distance) < 4096:
            self._immediate((0xF2A0 if distance < 0 else 0xF200) | base, to, abs(distance))
        else:
            self.constant(spare, abs(distance))
            (self.minus if distance < 0 else self.plus)(to, base, spare)
