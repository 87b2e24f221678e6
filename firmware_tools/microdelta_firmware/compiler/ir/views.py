"""Variables and arrays as a kernel's description uses them: assigning to one adds a statement."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Self

from microdelta_firmware.compiler.ir import nodes
from microdelta_firmware.compiler.ir.nodes import (
    Address,
    Const,
    Expr,
    Pointer,
    Region,
    Type,
    Value,
    expr,
)

Add = Callable[[nodes.Statement], None]


class Variable(nodes.Local):
    def __init__(self, number: int, add: Add) -> None:
        super().__init__(number)
        self._add = add

    def set(self, value: Value) -> None:
        self._add(nodes.Assign(self, expr(value)))

    def add(self, value: Value) -> None:
        self.set(self + value)


@dataclass(frozen=True)
class View:
    """An array of one type. Indexes are not checked, and stored values must fit the type."""

    add: Add
    type: Type
    base: Region | Pointer
    offset: int  # bytes

    def address(self, index: Value = 0) -> Address:
        index = expr(index)
        if isinstance(index, Const):
            return Address(self.type, self.base, self.offset + index.value * self.type.size)
        return Address(self.type, self.base, self.offset, index)

    def __getitem__(self, index: Value) -> Expr:
        return nodes.Load(self.address(index))

    def __setitem__(self, index: Value, value: Value) -> None:
        self.add(nodes.Store(self.address(index), expr(value)))

    def skip(self, count: int) -> Self:
        """The same array from element `count` on."""
        return replace(self, offset=self.offset + count * self.type.size)

    def cast(self, to: Type) -> Self:
        """The same bytes as another type."""
        return replace(self, type=to)


@dataclass(frozen=True)
class Cursor(View):
    """A view that can move. Its casts and skips move with it."""

    base: Pointer

    def advance(self, count: Value = 1) -> None:
        self.add(nodes.Point(self.base, replace(self, offset=0).address(count)))
