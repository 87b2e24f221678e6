"""A kernel as viper, for laptops without llvmlite."""

from collections import Counter
from collections.abc import Iterator, Mapping

from microdelta_firmware.compiler.emit.python import PythonWriter
from microdelta_firmware.compiler.ir import Expr, Program, nodes
from microdelta_firmware.compiler.ir.nodes import Address, Local, Pointer, Region, variables

# Code in a .mpy file keeps only its first two locals in registers (py/emitnative.c).
_REGISTERS = ("r0", "r1")


class ViperWriter(PythonWriter):
    """Every local is an int, and an address is the machine's own.

    Arguments are boxed on the way, so addresses travel as small numbers: the memory's in words,
    and the data's as its distance from that. They arrive in the two registers, which are then
    lent to the busiest variables of each innermost loop.
    """

    def __init__(self, function: nodes.Function, steps: Mapping[str, str] | None = None) -> None:
        super().__init__(function, steps)
        self._mentions = Counter([*function.parameters, *variables(function.body)])
        self._lent: dict[Local | Pointer, str] = {}

    def name(self, variable: Local | Pointer) -> str:
        return "d" if variable is nodes.DATA else self._lent.get(variable) or super().name(variable)

    def place(self, base: Region | Pointer, offset: int) -> str:
        name, offset = (
            ("m", base.start + offset) if isinstance(base, Region) else (self.name(base), offset)
        )
        return f"{name}{offset:+}" if offset else name

    def _element(self, address: Address) -> str:
        size, base, offset = address.type.size, address.base, address.offset
        if address.index is None and isinstance(base, Pointer) and 0 <= offset < 32 * size:
            return f"ptr{8 * size}({self.name(base)})[{offset // size}]"
        return f"ptr{8 * size}({self.location(address)})[0]"

    def load(self, address: Address) -> str:
        spare = 32 - 8 * address.type.size
        element = self._element(address)
        return f"({element}<<{spare}>>{spare})" if address.type.signed and spare else element

    def store(self, address: Address, value: str) -> str:
        return f"{self._element(address)}={value}"

    def call(self, name: str, arguments: list[str]) -> str:
        return f"int({name}({','.join(['m>>2', 'd-m', *arguments])}))"

    def value(self, node: Expr) -> str:
        match node:
            case nodes.Const(value) if not -(1 << 30) <= value < 1 << 30:
                return f"int({value})"
            case nodes.Binary(">>>", left, right):
                return f"int(uint({self.value(left)})>>{self.value(right)})"
            case nodes.Binary("outside", left, right):
                return f"int(uint({self.value(left)})>uint({self.value(right)}))"
            case nodes.Binary(op) if op in nodes.COMPARISONS:
                return f"int{super().value(node)}"
            # Viper puts the left operand on the stack while it works out the right one.
            case nodes.Binary(op, Local() as left, right) if op in nodes.COMMUTATIVE:
                return super().value(nodes.Binary(op, right, left))
        return super().value(node)

    def condition(self, node: Expr) -> str:
        """A comparison is first made a bool, with two branches; a difference is tested as it is."""
        match node:
            case nodes.Apart(left, right):
                return f"{self.name(right)}^{self.name(left)}"
            case nodes.Binary("!=", left, right):
                return self.value(left ^ right)
            case nodes.Binary("==", left, right):
                return f"not {self.value(left ^ right)}"
            case nodes.Binary("<", left, nodes.Const(0)):
                return self.value(left >> 31)
        return self.value(node)

    def statement(self, statement: nodes.Statement) -> Iterator[str]:
        if not isinstance(statement, nodes.While) or any(
            isinstance(node, nodes.While) for node in nodes.walk(statement.body)
        ):
            yield from super().statement(statement)
            return
        # What runs only on some turns counts for less than what runs on all.
        always = [part.condition if isinstance(part, nodes.If) else part for part in statement.body]
        counts = Counter(variables([statement.condition, *always]))
        busiest = [variable for variable, _ in counts.most_common(2)]
        inside = Counter(variables(statement))
        homes = [
            (register, self.name(variable))
            for register, variable in zip(_REGISTERS, busiest, strict=False)
            if inside[variable] < self._mentions[variable]
        ]
        self._lent = dict(zip(busiest, _REGISTERS, strict=False))
        yield from (f"{register}={home}" for register, home in homes)
        yield from super().statement(statement)
        yield from (f"{home}={register}" for register, home in homes)
        self._lent = {}

    def lines(self) -> list[str]:
        parameters = [*_REGISTERS, *map(self.name, self.function.parameters)]
        return [
            "@micropython.viper",
            f"def {self.function.name}({','.join(f'{name}:int' for name in parameters)})->int:",
            " m=r0<<2",
            " d=m+r1",
            *self.block(self.function.body),
        ]


def viper_source(program: Program) -> str:
    lines = (line for function in program.functions for line in ViperWriter(function).lines())
    return "\n".join([*lines, ""])
