"""From the caller's numbers to a network's integers."""

import functools
from collections.abc import Callable
from contextlib import ExitStack
from typing import Protocol

import numpy as np

from microdelta_firmware.compiler.ir import (
    I8,
    I16,
    I32,
    U8,
    U16,
    Expr,
    Program,
    Value,
    View,
)
from microdelta_firmware.compiler.kernel.floats import EXPONENT_BIAS, FLOAT_BITS, round_to_float
from microdelta_firmware.model.precise import PreciseScaling
from microdelta_firmware.model.scaling import GAIN_BITS, Ints, Scaling
from udelta import ops

_FLOAT, _SHORT = ord("f"), ord("h")
INTEGER_KINDS = {ord("H"): U16, ord("i"): I32, ord("B"): U8, ord("b"): I8, _SHORT: I16}
_FAR_BITS = 29  # 2^29 counts are past the end of every column's range
_LIFT = 13  # a 17-bit reading shifted left this far is still within 2^29

# A column's constants. Its counts are a float's mantissa >> (right - the exponent field), or a
# small integer << _LIFT >> drop.
_COLUMN = np.dtype(
    [("origin", "<i4"), *((name, "<u2") for name in ("span", "gain", "right", "drop"))]
)
_COLUMN_WORDS = _COLUMN.itemsize // 4
_SPAN, _GAIN, _RIGHT, _DROP = range(2, 6)


class _ByGain:
    """How a column's counts, within 0..span, become 0..high - low."""

    def __init__(self, scaling: Scaling) -> None:
        self.scaling = scaling

    def constants(self) -> tuple[Ints | int, Ints]:
        """The table's spans and gains."""
        return self.scaling.span, self.scaling.gain

    def span(self, column: View) -> Expr:
        return column[_SPAN]

    def stretch(self, counts: Expr, column: View) -> Expr:
        return (counts * column[_GAIN]) >> GAIN_BITS


class _ByLift(_ByGain):
    """A precise column has its lift for a gain. Its span is too large to store, and follows."""

    def constants(self) -> tuple[Ints | int, Ints]:
        return 0, self.scaling.lift

    def span(self, column: View) -> Expr:
        return (2 * self.scaling.high) >> column[_GAIN]

    def stretch(self, counts: Expr, column: View) -> Expr:
        return counts << column[_GAIN]


_FORMATS = {Scaling: _ByGain, PreciseScaling: _ByLift}


class Destination(Protocol):
    def __setitem__(self, index: Value, value: Value, /) -> None: ...


class Watcher(Protocol):
    """What is told of the values that saturate."""

    def begin_row(self) -> None: ...

    def saturate(self, column: Expr, counts: Expr, span: Expr) -> None: ...


class Scaler:
    """One Scaling in a kernel. A row starts at element `first` of the caller's data."""

    watcher: Watcher | None = None
    origins: View | None = None  # in place of the scaling's own, if learning moves them

    def __init__(
        self, k: Program, scaling: Scaling, destination: Destination, first: Value = 0
    ) -> None:
        self._first = first
        self._k, self._scaling, self._destination = k, scaling, destination
        table = np.zeros(len(scaling), _COLUMN)
        self._format = _FORMATS[type(scaling)](scaling)
        table["origin"] = scaling.origin
        table["span"], table["gain"] = self._format.constants()
        table["right"] = EXPONENT_BIAS - scaling.exponent
        table["drop"] = np.clip(_LIFT - scaling.exponent, 0, 31)
        self._table = k.constant(I32, table.view("<i4"))
        self._lifts = scaling.exponent.max() <= _LIFT
        self._shift = k.function(self._describe_shift, 2)
        # read(kind, size): check the caller's data and scale it. Gives 0, or a refusal.
        self.read = k.function(self._read, 2)

    def home(self, index: Expr) -> tuple[Expr, Expr]:
        """A column's own origin, and its span."""
        column = self._k.cursor(self._table, index * _COLUMN_WORDS)
        return self._k.let(column[0]), self._k.let(column.cast(U16)[_SPAN])

    def read_integers(self, source: View) -> None:
        """Scale a row of the kernel's own integers, each within +-2^24."""
        self._scale(lambda column, i: self._shift(source[i], column[_RIGHT] - EXPONENT_BIAS))

    def _read(self, kind: Expr, size: Expr) -> None:
        k, count = self._k, len(self._scaling)
        if k.wraps and self._lifts:  # what most sensors give has a loop of its own
            with k.when(kind.eq(_SHORT)), k.when(size.eq(2 * count)):
                turn = 2 - count % 2
                self._scale(lambda column, i: k.data(I16)[i] << _LIFT >> column[_DROP], turn)
                k.give()
        wanted = k.let(0)
        # Bytecode is always given floats.
        for code, stored in {_FLOAT: I32, **(INTEGER_KINDS if k.wraps else {})}.items():
            with k.when(kind.eq(code)):
                wanted.set(stored.size * count)
        with k.when(wanted.eq(0)):
            k.give(ops.WRONG_TYPE)
        with k.when(size.ne(wanted)):
            k.give(ops.WRONG_LENGTH)
        if k.wraps:
            with k.when(kind.ne(_FLOAT)):
                self._scale(functools.partial(self._integer_counts, kind))
                k.give()
        self._scale(self._float_counts if k.wraps else self._any_float_counts)

    def _scale(self, counts: Callable[[View, Expr], Expr], turn: int = 1) -> None:
        """`turn` columns, which must divide their number, are written out in the loop."""
        k, turns = self._k, self._k.let(0)
        if self.watcher:
            self.watcher.begin_row()
        with k.along(self._table, len(self._scaling) // turn, turn * _COLUMN_WORDS) as columns:
            for part in range(turn):
                column = columns.skip(part * _COLUMN_WORDS)
                index = turns * turn + part
                self._put(column, index, counts(column.cast(U16), index + self._first))
            turns.add(1)
            k.pin(columns)

    def _put(self, column: View, index: Expr, counts: Expr) -> None:
        k, halves = self._k, column.cast(U16)
        within = k.let(counts - (self.origins[index] if self.origins else column[0]))
        span = k.let(self._format.span(halves))
        with k.when(within.outside(span), seldom=True):
            if self.watcher:
                self.watcher.saturate(index, within, span)
            within.set(k.select(within < 0, 0, span))
            k.pin(within)  # so that this stays a branch
        self._destination[index] = self._format.stretch(within, halves) + self._scaling.low

    def _integer_counts(self, kind: Expr, column: View, index: Expr) -> Expr:
        k, value = self._k, self._k.let(0)
        with ExitStack() as chain:
            for code, stored in INTEGER_KINDS.items():
                with k.when(kind.eq(code)):
                    value.set(k.data(stored)[index])
                chain.enter_context(k.otherwise())
        with k.when((value + (1 << 16)).outside(1 << 17) if self._lifts else 1, seldom=True):
            lost = round_to_float(k, value)
            value.set(self._shift(value, column[_RIGHT] - EXPONENT_BIAS - lost))
        with k.otherwise():
            value.set(value << _LIFT >> column[_DROP])
        return value

    def _float_counts(self, column: View, index: Expr) -> Expr:
        k = self._k
        value = k.let(k.data(I32)[index])
        right = k.let(column[_RIGHT] - (value << 1).high_bits(FLOAT_BITS))
        with k.when(right.outside(31), seldom=True):  # zeros, subnormals, infinities and NaNs too
            with k.when(value):
                value.set(self._any_float_counts(column, index))
        with k.otherwise():
            sign = k.let(value >> 31)
            value.set(((((value << 8) | (-1 << 31)).high_bits(8) ^ sign) - sign) >> right)
        return value

    def _any_float_counts(self, column: View, index: Expr) -> Expr:
        """An infinity comes out as 2^128, and so saturates."""
        k = self._k
        halves = k.cursor(k.data(U16), index << 1)
        top = k.let(halves[1])
        mantissa, field = k.let(((top & 0x7F) << 16) | halves[0]), k.let((top >> 7) & 0xFF)
        with k.when(field.eq(0xFF)), k.when(mantissa):
            k.give(ops.NOT_A_NUMBER)
        with k.when(field):
            mantissa.add(1 << (FLOAT_BITS - 1))
        return self._shift(k.select(top >> 15, -mantissa, mantissa), column[_RIGHT] - field)

    def _describe_shift(self, value: Expr, right: Expr) -> Expr:
        """floor(value / 2^right), saturated at +-2^29."""
        k = self._k
        with k.when(right >= 0):
            k.give(value >> k.minimum(right, 31))
        left = k.minimum(-right, _FAR_BITS)
        limit = k.let(1 << (_FAR_BITS - left))
        return k.clip(value, -limit, limit) << left
