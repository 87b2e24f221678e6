"""The builder that a kernel's description writes its functions and memory into."""

import itertools
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from microdelta_firmware.compiler.ir import nodes
from microdelta_firmware.compiler.ir.nodes import Expr, Pointer, Region, Type, Value, expr
from microdelta_firmware.compiler.ir.views import Cursor, Variable, View


class Program:
    """One kernel. Its memory is one buffer: constants, then the state, then scratch.

    Every value stays within +-2^30, where MicroPython's bytecode allocates nothing. Only if
    `wraps` is true may a description use all 32 bits and let them wrap. Shift counts are 0..31.
    """

    def __init__(self, wraps: bool, state_bytes: int) -> None:
        self.wraps = wraps
        self.image = bytearray()
        self.constants, self.state, self.work = Region(), Region(state_bytes), Region()
        self._bulk = Region()
        self.functions: list[nodes.Function] = []  # each after those that it calls
        self.routines: dict[str, Any] = {}  # by name, what the core is to write each one for
        self.operations: tuple[int, ...] = ()  # those that its last function picks among
        self._blocks: list[nodes.Block] = []
        self._numbers = itertools.count(1)

    def constant(self, kind: Type, values: ArrayLike) -> View:
        view = View(self.add, kind, self.constants, len(self.image))
        self.image += np.asarray(values).astype(kind.dtype).tobytes()
        self.image += bytes(-len(self.image) % 4)
        return view

    def scratch(self, kind: Type, count: int) -> View:
        """Memory that starts as zeros, lasts between calls and is never saved."""
        return self._reserve(self.work, kind, count)

    def bulk(self, kind: Type, count: int) -> View:
        """Scratch that is large, and so goes last: short offsets then reach the rest."""
        return self._reserve(self._bulk, kind, count)

    def data(self, kind: Type) -> View:
        """The caller's buffer. The entry must have checked its type and size."""
        return View(self.add, kind, nodes.DATA, 0)

    def lay_out(self) -> int:
        """Place the regions, and give the size of the memory."""
        self.state.start = self.constants.size = len(self.image)
        self.work.start = self.state.start + -(-self.state.size // 4) * 4
        self._bulk.start = self.work.start + self.work.size
        return self._bulk.start + self._bulk.size

    def distance(self, view: View) -> int:
        """Bytes from the scratch region to the view, once the regions are placed."""
        assert isinstance(view.base, Region)
        return view.base.start + view.offset - self.work.start

    def add(self, statement: nodes.Statement) -> None:
        self._blocks[-1].append(statement)

    def let(self, value: Value) -> Variable:
        """A new variable, which holds the value as it is now."""
        variable = self._variable()
        variable.set(value)
        return variable

    def cursor(self, view: View, index: Value = 0) -> Cursor:
        """A new pointer to element `index`."""
        address = view.address(index)
        pointer = Pointer(next(self._numbers), address.in_data)
        self.add(nodes.Point(pointer, address))
        return Cursor(self.add, view.type, pointer, 0)

    def pin(self, *variables: Variable | Cursor) -> None:
        """Have these in registers here, whatever LLVM thinks it knows of them.

        In an unrolled loop it would otherwise start every product before adding up any, and run
        out of registers.
        """
        for variable in variables:
            self.add(nodes.Pin(variable.base if isinstance(variable, Cursor) else variable))

    def function(
        self, describe: Callable[..., "Value | None"], arity: int = 0, *, separate: bool = False
    ) -> Callable[..., Expr]:
        """Make `describe(*parameters)` a function, written out once however often it is called.

        LLVM may inline one that has a single caller, unless it is `separate`.
        """
        made: list[nodes.Function] = []

        def call(*arguments: Value) -> Expr:
            if not made:
                made.append(self.define(describe, arity, separate))
            result = self._variable()
            self.add(nodes.Call(result, made[0], [expr(argument) for argument in arguments]))
            return result

        return call

    def external(self, name: str) -> Expr:
        """The result of the step that the emitter is given under this name."""
        result = self._variable()
        self.add(nodes.External(result, name))
        return result

    def routine(self, purpose: object) -> Expr:
        """Call a core's own code. The result is of no use, but returning it saves a call."""
        name = f"routine{len(self.routines)}"
        self.routines[name] = purpose
        return self.external(name)

    def define(
        self, describe: Callable[..., "Value | None"], arity: int, separate: bool = False
    ) -> nodes.Function:
        parameters: list[nodes.Local] = [self._variable() for _ in range(arity)]
        with self._block() as body:
            result = describe(*parameters)
            self.give(0 if result is None else result)
        # The number makes the name unique; the rest tells a profile what the function is.
        title = getattr(describe, "__name__", "").strip("_<>") if separate else ""
        name = f"f{len(self.functions)}{title and '_' + title}"
        self.functions.append(nodes.Function(name, parameters, body, separate))
        return self.functions[-1]

    def give(self, value: Value = 0) -> None:
        """Return from the function."""
        self.add(nodes.Return(expr(value)))

    @contextmanager
    def when(self, condition: Value, seldom: bool = False) -> Iterator[None]:
        """`seldom` lets machine code favour the other way, in its layout and its registers."""
        with self._block() as body:
            yield
        self.add(nodes.If(expr(condition), body, seldom))

    @contextmanager
    def otherwise(self) -> Iterator[None]:
        """The other branch of the `when` that has just ended."""
        branch = self._blocks[-1][-1]
        assert isinstance(branch, nodes.If)
        with self._block() as branch.otherwise:
            yield

    @contextmanager
    def loop(self, condition: Value) -> Iterator[None]:
        with self._block() as body:
            yield
        self.add(nodes.While(expr(condition), body))

    @contextmanager
    def each(self, count: Value, start: Value = 0) -> Iterator[Expr]:
        """A loop over start..count - 1."""
        stop = count if isinstance(count, int | Variable) else self.let(count)
        index = self.let(start)
        with self.loop(index < stop):
            yield index
            index.add(1)

    @contextmanager
    def along(self, view: View, count: Value, step: int = 1) -> Iterator[Cursor]:
        """A loop of `count` turns, with a cursor that moves `step` elements after each."""
        cursor = self.cursor(view)
        if isinstance(count, int) and count == 1:
            yield cursor
            return
        end = self.cursor(view, count * step)
        with self.loop(nodes.Apart(cursor.base, end.base)):
            yield cursor
            cursor.advance(step)

    def select(self, condition: Value, chosen: Value, other: Value) -> Variable:
        result = self.let(other)
        with self.when(condition):
            result.set(chosen)
        return result

    def minimum(self, value: Value, limit: Value) -> Variable:
        return self.clip(value, None, limit)

    def maximum(self, value: Value, limit: Value) -> Variable:
        return self.clip(value, limit, None)

    def clip(self, value: Value, low: "Value | None", high: "Value | None") -> Variable:
        result = self.let(value)
        if low is not None:
            with self.when(result < low):
                result.set(low)
        if high is not None:
            with self.when(result > high):
                result.set(high)
        return result

    def absolute(self, value: Value) -> Variable:
        result = self.let(value)
        with self.when(result < 0):
            result.set(-result)
        return result

    def _reserve(self, region: Region, kind: Type, count: int) -> View:
        view = View(self.add, kind, region, region.size)
        region.size += -(-count * kind.size // 4) * 4
        return view

    def _variable(self) -> Variable:
        return Variable(next(self._numbers), self.add)

    @contextmanager
    def _block(self) -> Iterator[nodes.Block]:
        self._blocks.append([])
        yield self._blocks[-1]
        self._blocks.pop()
