"""From the caller's numbers to a network's integers, and back."""

from typing import Protocol

import numpy as np

from microdelta_firmware.ir import I8, I16, I32, U8, U16, Expr, Program, Type, Value, Variable, View
from microdelta_firmware.kernel.arithmetic import FLOAT_BITS, round_to_float
from microdelta_firmware.scaling import GAIN_BITS, Scaling
from udelta import ops

_FLOAT = ord("f")
_INTEGERS = {ord("b"): I8, ord("B"): U8, ord("h"): I16, ord("H"): U16, ord("i"): I32}
_EXPONENT_BIAS = 127 + FLOAT_BITS - 1  # a float32 is mantissa * 2^(its exponent field - this)
_FAR_BITS = 29  # 2^29 counts are past the end of every column's range
_LIFT = 13  # a 16-bit reading shifted left this far is still within 2^29
_COLUMN = np.dtype(
    [("origin", "<i4"), ("span", "<u2"), ("gain", "<u2"), ("exponent", "<i2"), ("drop", "<u2")]
)
_COLUMN_WORDS = _COLUMN.itemsize // 4


class Destination(Protocol):
    def __setitem__(self, index: Value, value: Value, /) -> None: ...


class Scaler:
    """One Scaling in a kernel."""

    def __init__(self, k: Program, scaling: Scaling, destination: Destination) -> None:
        self._k, self._scaling, self._destination = k, scaling, destination
        table = np.zeros(len(scaling), _COLUMN)
        for name in ("origin", "span", "gain", "exponent"):
            table[name] = getattr(scaling, name)
        table["drop"] = np.clip(_LIFT - scaling.exponent, 0, 31)
        self._table = k.constant(I32, table.view("<i4"))
        # read(kind, size): check the caller's data and scale it. Gives 0, or a refusal.
        self.read = k.function(self._read, 2)

    def read_integers(self, source: View) -> None:
        """Scale a row of the kernel's own integers, each within +-2^24."""
        k, index = self._k, self._k.let(0)
        with k.along(self._table, len(self._scaling), _COLUMN_WORDS) as column:
            self._put(column, index, self._counts(column, k.let(source[index]), 0))

    def _read(self, kind: Expr, size: Expr) -> None:
        k, count = self._k, len(self._scaling)
        if k.words and self._scaling.exponent.max() <= _LIFT:
            for code in (ord("h"), ord("H")):  # what sensors give
                with k.when(kind.eq(code)), k.when(size.eq(2 * count)):
                    self._read_halves(_INTEGERS[code])
                    k.give()
        wanted = k.let(0)
        # Bytecode is always given floats.
        for code, stored in {_FLOAT: I32, **(_INTEGERS if k.words else {})}.items():
            with k.when(kind.eq(code)):
                wanted.set(stored.size * count)
        with k.when(wanted.eq(0)):
            k.give(ops.WRONG_TYPE)
        with k.when(size.ne(wanted)):
            k.give(ops.WRONG_LENGTH)
        self._read_any(kind)

    def _read_halves(self, stored: Type) -> None:
        k, index = self._k, self._k.let(0)
        with k.along(self._table, len(self._scaling), _COLUMN_WORDS) as column:
            self._put(column, index, k.data(stored)[index] << _LIFT >> column.cast(U16)[5])

    def _read_any(self, kind: Expr) -> None:
        k, index = self._k, self._k.let(0)
        with k.along(self._table, len(self._scaling), _COLUMN_WORDS) as column:
            mantissa, exponent = k.let(0), k.let(0)
            with k.when(kind.eq(_FLOAT)):
                self._split_float(k.cursor(k.data(U16), index << 1), mantissa, exponent)
            if k.words:
                with k.otherwise():
                    for code, stored in _INTEGERS.items():
                        with k.when(kind.eq(code)):
                            mantissa.set(k.data(stored)[index])
                    exponent.set(round_to_float(k, mantissa))
            self._put(column, index, self._counts(column, mantissa, exponent))

    def _split_float(self, halves: View, mantissa: Variable, exponent: Variable) -> None:
        """An infinity comes out as 2^128, and so saturates."""
        k = self._k
        top = k.let(halves[1])
        mantissa.set((top & 0x7F) << 16 | halves[0])
        exponent.set(top >> 7 & 0xFF)
        with k.when(exponent.eq(0xFF)), k.when(mantissa):
            k.give(ops.NOT_A_NUMBER)
        with k.when(exponent):
            mantissa.add(1 << FLOAT_BITS - 1)
        with k.when(top >> 15):
            mantissa.set(-mantissa)
        exponent.add(-_EXPONENT_BIAS)

    def _counts(self, column: View, mantissa: Variable, exponent: Value) -> Expr:
        """floor(mantissa * 2^(exponent + the column's)), saturated at +-2^29."""
        k = self._k
        shift = k.let(column.cast(I16)[4] + exponent)
        with k.when(shift <= 0):
            mantissa.set(mantissa >> k.minimum(-shift, 31))
        with k.otherwise():
            left = k.minimum(shift, _FAR_BITS)
            limit = k.let(1 << _FAR_BITS - left)
            mantissa.set(k.clip(mantissa, -limit, limit) << left)
        return mantissa

    def _put(self, column: View, index: Variable, counts: Expr) -> None:
        k, halves = self._k, column.cast(U16)
        within = k.clip(counts - column[0], 0, k.let(halves[2]))
        self._destination[index] = (within * halves[3] >> GAIN_BITS) + self._scaling.low
        index.add(1)


def write_float(k: Program, halves: View, value: Variable, exponent: Expr) -> None:
    """Store float32(value) * 2^exponent, which is never subnormal, as two 16-bit halves."""
    top, field = k.let(0), k.let(exponent + _EXPONENT_BIAS - 1)
    with k.when(value < 0):
        top.set(0x8000)
        value.set(-value)
    with k.when(value):
        field.add(round_to_float(k, value))
        with k.loop(value < 1 << FLOAT_BITS - 1):
            value.add(value)
            field.add(-1)
        # The mantissa's leading bit, or a carry out of it, adds to the exponent field.
        top.add((field << 7) + (value >> 16))
    halves[0] = value & 0xFFFF
    halves[1] = top
