"""The typed form that kernels are written in: what the emitters read."""

import functools
import operator
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, fields
from typing import Any, NoReturn, TypeAlias

Value: TypeAlias = "Expr | int"


@dataclass(frozen=True)
class Type:
    """How an integer lies in memory. Loaded, every one is a signed 32-bit value."""

    size: int
    signed: bool

    @property
    def dtype(self) -> str:
        return f"<{'i' if self.signed else 'u'}{self.size}"


U8, I8, U16, I16, I32 = Type(1, False), Type(1, True), Type(2, False), Type(2, True), Type(4, True)

COMPARISONS = ("<", "<=", ">", ">=", "==", "!=", "outside")  # give 0 or 1
COMMUTATIVE = ("+", "*", "&", "|", "^")
_FOLD: dict[str, Callable[[int, int], int]] = {
    "+": operator.add,
    "-": operator.sub,
    "*": operator.mul,
    "&": operator.and_,
    "|": operator.or_,
    "^": operator.xor,
    "<<": operator.lshift,
    ">>": operator.rshift,
}


def binary(op: str, left: Value, right: Value) -> "Expr":
    """`left op right`, simplified, because the text emitters have no optimiser behind them."""
    a, b = expr(left), expr(right)
    if isinstance(a, Const) and op in COMMUTATIVE:
        a, b = b, a
    if isinstance(b, Const):
        if isinstance(a, Const) and op in _FOLD:
            return Const(_FOLD[op](a.value, b.value))
        if b.value == {"+": 0, "-": 0, "|": 0, "^": 0, "<<": 0, ">>": 0, "*": 1}.get(op):
            return a
        if (
            op in ("+", "-")
            and isinstance(a, Binary)
            and a.op in ("+", "-")
            and isinstance(a.right, Const)
        ):
            return a.left + _FOLD[op](_FOLD[a.op](0, a.right.value), b.value)
        if op in ("+", "-") and b.value < 0:
            return Binary("-" if op == "+" else "+", a, Const(-b.value))
    return Binary(op, a, b)


def _forward(op: str) -> Callable[["Expr", Value], "Expr"]:
    return lambda self, other: binary(op, self, other)


def _reflected(op: str) -> Callable[["Expr", Value], "Expr"]:
    return lambda self, other: binary(op, other, self)


class Expr:
    """A formula, evaluated anew by each statement that uses it. `>>` is arithmetic."""

    __add__, __radd__ = _forward("+"), _reflected("+")
    __sub__, __rsub__ = _forward("-"), _reflected("-")
    __mul__, __rmul__ = _forward("*"), _reflected("*")
    __and__, __rand__ = _forward("&"), _reflected("&")
    __or__, __ror__ = _forward("|"), _reflected("|")
    __xor__, __rxor__ = _forward("^"), _reflected("^")
    __lshift__, __rlshift__ = _forward("<<"), _reflected("<<")
    __rshift__, __rrshift__ = _forward(">>"), _reflected(">>")
    __lt__, __le__, __gt__, __ge__ = map(_forward, COMPARISONS[:4])
    eq, ne = _forward("=="), _forward("!=")
    outside = _forward("outside")  # of 0..other
    # Only for targets with 32-bit words, where arithmetic wraps: a logical right shift.
    high_bits = _forward(">>>")
    # Only for machine code: the upper word of the unsigned 64-bit product.
    upper_product = _forward("*>>>")

    def __neg__(self) -> "Expr":
        return 0 - self

    def __bool__(self) -> NoReturn:
        raise TypeError("a kernel's value is not known while generating it: use Program.when")


def expr(value: Value) -> Expr:
    return value if isinstance(value, Expr) else Const(int(value))


@dataclass(eq=False)
class Const(Expr):
    value: int


@dataclass(eq=False)
class Local(Expr):
    number: int


@dataclass(eq=False)
class Binary(Expr):
    op: str
    left: Expr
    right: Expr


@dataclass(eq=False)
class Region:
    """A part of the model's memory. `start` is settled when the program is complete."""

    size: int = 0
    start: int = 0


@dataclass(eq=False)
class Pointer:
    """A variable that holds an address, in the model's memory or in the caller's data."""

    number: int
    in_data: bool


DATA = Pointer(0, in_data=True)


@dataclass(eq=False)
class Address:
    """base + offset + index * type.size, in bytes. It is aligned for its type."""

    type: Type
    base: Region | Pointer
    offset: int
    index: Expr | None = None

    @property
    def in_data(self) -> bool:
        return isinstance(self.base, Pointer) and self.base.in_data


@dataclass(eq=False)
class Load(Expr):
    address: Address


@dataclass(eq=False)
class Apart(Expr):
    """1 while two pointers differ."""

    left: Pointer
    right: Pointer


@dataclass
class Assign:
    target: Local
    value: Expr


@dataclass
class Point:
    target: Pointer
    address: Address


@dataclass
class Pin:
    variable: Local | Pointer


@dataclass
class Store:
    address: Address
    value: Expr


@dataclass
class Call:
    target: Local
    function: "Function"
    arguments: list[Expr]


@dataclass
class External:
    """A step that the kernel's language cannot say. Whoever emits it supplies it by name."""

    target: Local
    name: str


@dataclass
class If:
    condition: Expr
    body: "Block"
    seldom: bool
    otherwise: "Block" = field(default_factory=list)


@dataclass
class While:
    condition: Expr
    body: "Block"


@dataclass
class Return:
    value: Expr


Statement: TypeAlias = Assign | Point | Pin | Store | Call | External | If | While | Return
Block: TypeAlias = list[Statement]
Node: TypeAlias = Statement | Expr | Address | Pointer


@dataclass(eq=False)
class Function:
    name: str
    parameters: list[Local]
    body: Block
    separate: bool  # never inlined


@functools.cache
def _fields_inside(kind: type[Any]) -> list[str] | None:
    """A node's fields that may hold others, the last first. None for what is no node."""
    plain = (int, bool, str, Type)
    is_node = issubclass(kind, Node)
    return [each.name for each in fields(kind) if each.type not in plain][::-1] if is_node else None


def walk(node: Node | Sequence[Node]) -> list[Node]:
    """The node and all that is inside it; not the functions that it calls."""
    found: list[Node] = []
    waiting: list[Any] = [node]
    while waiting:
        part = waiting.pop()
        kind: Any = type(part)
        if kind is list:
            waiting += part[::-1]
        elif (inside := _fields_inside(kind)) is not None:
            found.append(part)
            for name in inside:
                waiting.append(getattr(part, name))
    return found


def variables(node: Node | Sequence[Node]) -> list[Local | Pointer]:
    """Each mention of a variable, in order."""
    found = (part for part in walk(node) if isinstance(part, Local | Pointer))
    return [variable for variable in found if variable is not DATA]
