"""What the viper and bytecode emitters share: statements and formulas as Python text."""

from abc import ABC, abstractmethod
from collections.abc import Iterator, Mapping

from microdelta_firmware.compiler.ir import nodes
from microdelta_firmware.compiler.ir.nodes import Address, Expr, Local, Pointer, Region, variables


class PythonWriter(ABC):
    """Writes one function."""

    def __init__(self, function: nodes.Function, steps: Mapping[str, str] | None = None) -> None:
        """`steps` has the lines for each External, which leave any result in $result."""
        self.function, self._steps = function, steps or {}
        self._slots = _share_slots(function)

    @abstractmethod
    def load(self, address: Address) -> str: ...

    @abstractmethod
    def store(self, address: Address, value: str) -> str: ...

    @abstractmethod
    def place(self, base: Region | Pointer, offset: int) -> str:
        """The integer that stands for this address."""

    @abstractmethod
    def call(self, name: str, arguments: list[str]) -> str: ...

    def name(self, variable: Local | Pointer) -> str:
        return f"v{self._slots[variable]}"

    def location(self, address: Address) -> str:
        place = self.place(address.base, address.offset)
        if address.index is None:
            return place
        return f"{place}+{self.value(address.index << (address.type.size // 2))}"

    def value(self, node: Expr) -> str:
        match node:
            case nodes.Const(value):
                return f"({value})"
            case Local():
                return self.name(node)
            case nodes.Load(address):
                return self.load(address)
            case nodes.Apart(left, right):
                return f"({self.name(left)}!={self.name(right)})"
            case nodes.Binary("outside", left, right):
                return f"(not 0<={self.value(left)}<={self.value(right)})"
            case nodes.Binary(op, left, right):
                return f"({self.value(left)}{op}{self.value(right)})"
        raise TypeError(node)

    def condition(self, node: Expr) -> str:
        return self.value(node)

    def block(self, block: nodes.Block) -> Iterator[str]:
        lines = [line for statement in block for line in self.statement(statement)]
        return (" " + line for line in lines or ["pass"])

    def statement(self, statement: nodes.Statement) -> Iterator[str]:
        match statement:
            case nodes.Assign(target, value):
                yield f"{self.name(target)}={self.value(value)}"
            case nodes.Point(pointer, address):
                yield f"{self.name(pointer)}={self.location(address)}"
            case nodes.Store(address, value):
                yield self.store(address, self.value(value))
            case nodes.Call(target, function, arguments):
                values = [self.value(argument) for argument in arguments]
                yield f"{self.name(target)}={self.call(function.name, values)}"
            case nodes.External(target, name):
                yield from (
                    self._steps[name].strip().replace("$result", self.name(target)).splitlines()
                )
            case nodes.If(condition, body, _, otherwise):
                yield f"if {self.condition(condition)}:"
                yield from self.block(body)
                if otherwise:
                    yield "else:"
                    yield from self.block(otherwise)
            case nodes.While(condition, body):
                yield f"while {self.condition(condition)}:"
                yield from self.block(body)
            case nodes.Pin():
                pass
            case nodes.Return(value):
                yield f"return {self.value(value)}"
            case _:
                raise TypeError(statement)


def _share_slots(function: nodes.Function) -> dict[Local | Pointer, int]:
    """Number the variables so that those never alive together share a slot of the small stack."""
    slots: dict[Local | Pointer, int] = {p: i for i, p in enumerate(function.parameters)}

    def assign(block: nodes.Block, outer: set[Local | Pointer]) -> None:
        mentions = [variables(statement) for statement in block]
        last = {variable: at for at, names in enumerate(mentions) for variable in names}
        alive = set(outer)
        for at, statement in enumerate(block):
            nested = isinstance(statement, nodes.If | nodes.While)
            for variable in mentions[at]:
                if variable not in slots and (last[variable] > at or not nested):
                    taken = {slots[other] for other in alive}
                    slots[variable] = min(set(range(len(taken) + 1)) - taken)
                    alive.add(variable)
            if isinstance(statement, nodes.If):
                assign(statement.otherwise, alive)
            if isinstance(statement, nodes.If | nodes.While):
                assign(statement.body, alive)
            alive = outer | {variable for variable in alive - outer if last[variable] > at}

    assign(function.body, set(slots))
    return slots
