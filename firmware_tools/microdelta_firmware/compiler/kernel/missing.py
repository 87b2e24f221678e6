"""Refusing a row that holds a value which stands for no reading."""

from dataclasses import dataclass

import numpy as np

from microdelta_firmware.compiler.ir import U8, U16, Expr, Program
from microdelta_firmware.compiler.kernel.scaling import INTEGER_KINDS
from udelta import ops


@dataclass(frozen=True)
class Missing:
    values: tuple[float, ...] = ()
    exempt: tuple[bool, ...] = ()  # for each input, if any is the 0 or 1 of a word

    def refuse(self, k: Program, op: Expr, kind: Expr, size: Expr) -> None:
        """Return the refusal if `op` takes a row with such a value. With none, this is free."""
        if self.values:
            holds_one = k.function(lambda *given: self._scan(k, *given), 3, separate=True)
            with k.when(op & ops.TAKES_ROW), k.when(holds_one(op, kind, size)):
                k.give(ops.MISSING)

    def _scan(self, k: Program, op: Expr, kind: Expr, size: Expr) -> None:
        exempt = k.constant(U8, self.exempt)

        def found(index: Expr) -> None:
            if any(self.exempt):
                checked = k.let(1)
                with k.when((op & ops.CODE_MASK).ne(ops.TARGET) & (index < len(self.exempt))):
                    checked.set(1 - exempt[index])
                with k.when(checked):
                    k.give(1)
            else:
                k.give(1)

        with np.errstate(over="ignore"):
            floats = np.array([*self.values, *(-v for v in self.values if v == 0)], "<f4")
        with k.when(kind.eq(ord("f"))), k.each(size >> 2) as index:
            halves = k.cursor(k.data(U16), index << 1)
            for low, high in floats.view("<u2").reshape(-1, 2).tolist():
                with k.when(halves[1].eq(high)), k.when(halves[0].eq(low)):
                    found(index)
        for code, stored in INTEGER_KINDS.items() if k.wraps else ():  # bytecode gets only floats
            span = np.iinfo(stored.dtype)
            whole = [int(v) for v in self.values if v % 1 == 0 and span.min <= v <= span.max]
            if whole:
                with k.when(kind.eq(code)), k.each(size >> (stored.size // 2)) as index:
                    for value in whole:
                        with k.when(k.data(stored)[index].eq(value)):
                            found(index)


NONE_MISSING = Missing()
