"""A kernel's functions as C99 that is also C++.

Every value is a uint32_t, whose arithmetic wraps. A pointer is an offset into the memory, the
constants or the caller's data, so that none is ever made that lies outside them. The macros that
load and store are in compiler/c/source.c.in.
"""

from collections.abc import Iterator

from microdelta_firmware.compiler.ir import Program, nodes
from microdelta_firmware.compiler.ir.nodes import Address, Expr, Local, Pointer, Region, variables

_WORD = 1 << 32
_SIGNED = ("<", "<=", ">", ">=")


class _Writer:
    """Writes one function. `m` is the state and the scratch, `k` the constants, `d` the data."""

    def __init__(self, program: Program, function: nodes.Function) -> None:
        self._program, self._function = program, function
        self._spaces: dict[Pointer, str] = {nodes.DATA: "d"}

    def lines(self, storage: str) -> Iterator[str]:
        function = self._function
        parameters = "".join(f", uint32_t {_name(each)}" for each in function.parameters)
        yield f"{storage} uint32_t {function.name}(uint8_t *m, uint8_t *d{parameters}) {{"
        own = [v for v in dict.fromkeys(variables(function.body)) if v not in function.parameters]
        for kind, declared in (("uint32_t", Local), ("int32_t", Pointer)):
            if names := [f"{_name(each)} = 0" for each in own if isinstance(each, declared)]:
                yield f" {kind} {', '.join(names)};"
        read = self._read()
        unread = (_name(each) for each in (*function.parameters, *own) if each not in read)
        yield " " + " ".join(f"(void){name};" for name in ("m", "d", *unread))
        yield from self._block(function.body)
        yield "}"

    def _read(self) -> set[Local | Pointer]:
        """The variables whose values are used. A compiler warns of any other."""
        parts = nodes.walk(self._function.body)
        used: list[Local | Pointer | Region]
        used = [part.address.base for part in parts if isinstance(part, nodes.Load | nodes.Store)]
        for part in parts:
            match part:
                case nodes.Assign(target, value) | nodes.Point(target, value):
                    used += [each for each in variables(value) if each is not target]
                case nodes.Call(_, _, arguments):
                    used += variables(arguments)
                case nodes.If(value) | nodes.While(value) | nodes.Return(value):
                    used += variables(value)
                case nodes.Store(address, value):
                    used += variables([address, value])
        return {each for each in used if not isinstance(each, Region)}

    def _space(self, address: Address) -> str:
        if isinstance(address.base, Pointer):
            return self._spaces[address.base]
        return "k" if address.base is self._program.constants else "m"

    def _offset(self, address: Address) -> str:
        base, offset, terms = address.base, address.offset, []
        if isinstance(base, Region):
            offset += base.start - (self._program.state.start if self._space(address) == "m" else 0)
        elif base is not nodes.DATA:
            terms.append(_name(base))
        if address.index is not None:
            terms.append(f"{self._signed(address.index)} * {address.type.size}")
        return " + ".join([*terms, str(offset)] if offset or not terms else terms)

    def _place(self, address: Address) -> str:
        return f"{self._space(address)} + ({self._offset(address)})"

    def _signed(self, node: Expr) -> str:
        if isinstance(node, nodes.Const) and abs(node.value) < _WORD // 2:
            return f"({node.value})" if node.value < 0 else str(node.value)
        return f"(int32_t){self._value(node)}"

    def _value(self, node: Expr) -> str:
        match node:
            case nodes.Const(value):
                return f"U({value % _WORD})"
            case Local():
                return _name(node)
            case nodes.Load(address):
                kind = f"{'I' if address.type.signed else 'U'}{8 * address.type.size}"
                return f"GET_{kind}({self._place(address)})"
            case nodes.Binary(">>", left, right):
                return f"(uint32_t)({self._signed(left)} >> {self._value(right)})"
            case nodes.Binary(">>>", left, right):
                return f"({self._value(left)} >> {self._value(right)})"
            case nodes.Binary("*>>>", left, right):
                return f"(uint32_t)(((uint64_t){self._value(left)} * {self._value(right)}) >> 32)"
            case nodes.Binary(op, left, right) if op not in nodes.COMPARISONS:
                return f"({self._value(left)} {op} {self._value(right)})"
        return f"(uint32_t)({self._test(node)})"

    def _test(self, node: Expr) -> str:
        match node:
            case nodes.Apart(left, right):
                return f"{_name(left)} != {_name(right)}"
            case nodes.Binary(op, left, right) if op in _SIGNED:
                return f"{self._signed(left)} {op} {self._signed(right)}"
            case nodes.Binary(op, left, right) if op in nodes.COMPARISONS:
                return f"{self._value(left)} {'>' if op == 'outside' else op} {self._value(right)}"
            case nodes.Const() | Local() | nodes.Load() | nodes.Binary():
                return f"{self._value(node)} != 0"
        raise TypeError(node)

    def _block(self, block: nodes.Block) -> Iterator[str]:
        return (" " + line for statement in block for line in self._statement(statement))

    def _statement(self, statement: nodes.Statement) -> Iterator[str]:
        match statement:
            case nodes.Assign(target, value):
                yield f"{_name(target)} = {self._value(value)};"
            case nodes.Point(pointer, address):
                self._spaces[pointer] = self._space(address)
                yield f"{_name(pointer)} = {self._offset(address)};"
            case nodes.Pin(variable):
                yield from [f"PIN({_name(variable)});"] * isinstance(variable, Local)
            case nodes.Store(address, value):
                yield f"PUT_{8 * address.type.size}({self._place(address)}, {self._value(value)});"
            case nodes.Call(target, function, arguments):
                values = "".join(f", {self._value(argument)}" for argument in arguments)
                yield f"{_name(target)} = {function.name}(m, d{values});"
            case nodes.If(condition, body, seldom, otherwise):
                test = self._test(condition)
                yield f"if ({f'SELDOM({test})' if seldom else test}) {{"
                yield from self._block(body)
                if otherwise:
                    yield "} else {"
                    yield from self._block(otherwise)
                yield "}"
            case nodes.While(condition, body):
                yield f"while ({self._test(condition)}) {{"
                yield from [" OWN_LOOP;"] * any(map(_only_moves, body))
                yield from self._block(body)
                yield "}"
            case nodes.Return(value):
                yield f"return {self._value(value)};"
            case _:
                raise TypeError(statement)


def _only_moves(statement: nodes.Statement) -> bool:
    """Whether a compiler might turn a loop around it into the library's memcpy or memset."""
    return isinstance(statement, nodes.Store) and not isinstance(statement.value, nodes.Binary)


def _name(variable: Local | Pointer) -> str:
    return f"v{variable.number}"


def c_text(program: Program) -> str:
    """The functions of a program that is laid out. The last is inlined into each of its callers,
    so that a linker drops the operations that a firmware never asks for.
    """
    *inner, entry = program.functions
    writers = [(each, "APART" if each.separate else "static") for each in inner]
    return "\n\n".join(
        "\n".join(_Writer(program, function).lines(storage))
        for function, storage in (*writers, (entry, "INLINED"))
    )
