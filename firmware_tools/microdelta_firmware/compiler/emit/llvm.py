"""A kernel's functions as LLVM's text form."""

import functools
import itertools
from collections.abc import Mapping

from microdelta_firmware.compiler.ir import Program, nodes
from microdelta_firmware.compiler.ir.nodes import Address, Expr, Local, Pointer, Region, variables

_ARITHMETIC = {
    "+": "add",
    "-": "sub",
    "*": "mul",
    "&": "and",
    "|": "or",
    "^": "xor",
    "<<": "shl",
    ">>": "ashr",
    ">>>": "lshr",
}
_PREDICATES = dict(
    zip(nodes.COMPARISONS, ("slt", "sle", "sgt", "sge", "eq", "ne", "ugt"), strict=True)
)

# The code is copied into the board's heap as it is: no library calls, and no tables beside it.
ATTRIBUTES = 'nounwind "no-builtins" "no-jump-tables"="true" "frame-pointer"="none"'
_FEW_NODES = 12  # in a function that takes no more code than its call


class _Writer:
    """Writes one function's body. %work is the scratch region, which holds the busiest values."""

    def __init__(self, work: Region, steps: Mapping[str, str]) -> None:
        self.lines: list[str] = []
        self._work, self._steps = work, steps
        self._numbers = itertools.count()

    def body(self, function: nodes.Function) -> str:
        for variable in dict.fromkeys([*function.parameters, *variables(function.body)]):
            self.lines.append(f"%v{variable.number} = alloca {_type(variable)}")
        for parameter in function.parameters:
            self._set(parameter, f"%a{parameter.number}")
        self._block(function.body)
        return "\n".join([*self.lines, "unreachable"])

    def _make(self, instruction: str) -> str:
        name = f"%t{next(self._numbers)}"
        self.lines.append(f"{name} = {instruction}")
        return name

    def _get(self, variable: Local | Pointer) -> str:
        return self._make(f"load {_type(variable)}, ptr %v{variable.number}")

    def _set(self, variable: Local | Pointer, value: str) -> None:
        self.lines.append(f"store {_type(variable)} {value}, ptr %v{variable.number}")

    def _address(self, address: Address) -> str:
        offset = address.offset
        if isinstance(address.base, Region):
            base, offset = "%work", offset + address.base.start - self._work.start
        else:
            base = "%data" if address.base is nodes.DATA else self._get(address.base)
        place = self._make(f"getelementptr i8, ptr {base}, i32 {offset}")
        if address.index is None:
            return place
        index = self._value(address.index)
        return self._make(f"getelementptr i{8 * address.type.size}, ptr {place}, i32 {index}")

    def _value(self, node: Expr) -> str:
        match node:
            case nodes.Const(value):
                return str((value + (1 << 31)) % (1 << 32) - (1 << 31))
            case Local():
                return self._get(node)
            case nodes.Load(address):
                bits, widen = 8 * address.type.size, "sext" if address.type.signed else "zext"
                loaded = self._make(f"load i{bits}, ptr {self._address(address)}")
                return loaded if bits == 32 else self._make(f"{widen} i{bits} {loaded} to i32")
            case nodes.Binary(op, left, right) if op in _ARITHMETIC:
                return self._make(
                    f"{_ARITHMETIC[op]} i32 {self._value(left)}, {self._value(right)}"
                )
            case nodes.Binary("*>>>", left, right):
                a, b = (self._make(f"zext i32 {self._value(x)} to i64") for x in (left, right))
                upper = self._make(f"lshr i64 {self._make(f'mul i64 {a}, {b}')}, 32")
                return self._make(f"trunc i64 {upper} to i32")
            case nodes.Binary(op, left, right):
                test = f"{_PREDICATES[op]} i32 {self._value(left)}, {self._value(right)}"
            case nodes.Apart(first, second):
                test = f"ne ptr {self._get(first)}, {self._get(second)}"
            case _:
                raise TypeError(node)
        return self._make(f"zext i1 {self._make(f'icmp {test}')} to i32")

    def _labels(self, count: int) -> list[str]:
        return [f"b{next(self._numbers)}" for _ in range(count)]

    def _branch(self, condition: Expr, yes: str, no: str, seldom: bool = False) -> None:
        test = self._make(f"icmp ne i32 {self._value(condition)}, 0")
        odds = ', !prof !{!"branch_weights", i32 1, i32 1000}' if seldom else ""
        self.lines += [f"br i1 {test}, label %{yes}, label %{no}{odds}", f"{yes}:"]

    def _block(self, block: nodes.Block) -> None:
        for statement in block:
            self._statement(statement)

    def _statement(self, statement: nodes.Statement) -> None:
        match statement:
            case nodes.Assign(target, value):
                self._set(target, self._value(value))
            case nodes.Point(pointer, address):
                self._set(pointer, self._address(address))
            case nodes.Pin(variable):
                kind, held = _type(variable), self._get(variable)
                barrier = f'call {kind} asm sideeffect "", "=r,0"({kind} {held})'
                self._set(variable, self._make(barrier))
            case nodes.Store(address, value):
                bits, stored = 8 * address.type.size, self._value(value)
                if bits < 32:
                    stored = self._make(f"trunc i32 {stored} to i{bits}")
                self.lines.append(f"store i{bits} {stored}, ptr {self._address(address)}")
            case nodes.Call(target, function, arguments):
                values = "".join(f", i32 {self._value(argument)}" for argument in arguments)
                data = "%data" if _uses_data(function) else "poison"
                call = f"call i32 @{function.name}(ptr %work, ptr {data}{values})"
                self._set(target, self._make(call))
            case nodes.External(target, name):
                self.lines.append(self._steps[name])
                self._set(target, f"%{name}" if f"%{name} =" in self._steps[name] else "0")
            case nodes.If(condition, body, seldom, otherwise):
                yes, no, end = self._labels(3)
                self._branch(condition, yes, no, seldom)
                self._block(body)
                self.lines += [f"br label %{end}", f"{no}:"]
                self._block(otherwise)
                self.lines += [f"br label %{end}", f"{end}:"]
            case nodes.While(condition, body):
                top, inside, end = self._labels(3)
                self.lines += [f"br label %{top}", f"{top}:"]
                self._branch(condition, inside, end)
                self._block(body)
                self.lines += [f"br label %{top}", f"{end}:"]
            case nodes.Return(value):
                self.lines += [f"ret i32 {self._value(value)}", f"{self._labels(1)[0]}:"]


@functools.lru_cache
def _uses_data(function: nodes.Function) -> bool:
    return any(
        node is nodes.DATA or (isinstance(node, nodes.Call) and _uses_data(node.function))
        for node in nodes.walk(function.body)
    )


def _type(variable: Local | Pointer) -> str:
    return "ptr" if isinstance(variable, Pointer) else "i32"


def llvm_body(function: nodes.Function, work: Region, steps: Mapping[str, str]) -> str:
    """What goes between the braces. A step leaves its result, if it has one, in %NAME."""
    return _Writer(work, steps).body(function)


def llvm_text(program: Program) -> str:
    """The functions, each as `i32 NAME(ptr work, ptr data, i32...)`. The routines are declared."""
    steps = {name: f"%{name} = call i32 @{name}(ptr %work)" for name in program.routines}
    parts = [f"declare dso_local i32 @{name}(ptr) nounwind" for name in program.routines]
    calls = [
        node.function
        for function in program.functions
        for node in nodes.walk(function.body)
        if isinstance(node, nodes.Call)
    ]
    for function in program.functions:
        # Code takes RAM on a board, so what is called from two places is never copied.
        repeated = calls.count(function) > 1 and len(nodes.walk(function.body)) > _FEW_NODES
        shared = repeated or function.separate
        parameters = "".join(f", i32 %a{p.number}" for p in function.parameters)
        parts.append(
            f"define internal i32 @{function.name}(ptr align 4 %work, ptr %data{parameters}) "
            f"{'noinline' if shared else ''} {ATTRIBUTES} {{\n"
            f"{llvm_body(function, program.work, steps)}\n}}"
        )
    # A separate function keeps its parameters, so that it can be called and counted on its own.
    kept = [f"ptr @{function.name}" for function in program.functions if function.separate]
    parts.append(
        f"@llvm.compiler.used = appending global [{len(kept)} x ptr] [{', '.join(kept)}], "
        'section "llvm.metadata"'
    )
    return "\n".join(parts)
