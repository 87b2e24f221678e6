"""A kernel as plain Python, for firmware that loads no machine code."""

from microdelta_firmware.compiler.emit.python import PythonWriter
from microdelta_firmware.compiler.ir import I8, I16, I32, U8, U16, Program, nodes
from microdelta_firmware.compiler.ir.nodes import Address, Pointer, Region

_LOADS = {
    U8: "{0}[{1}]",
    I8: "(({0}[{1}]^128)-128)",
    U16: "({0}[(t:={1})]|{0}[t+1]<<8)",
    I16: "({0}[(t:={1})]|(({0}[t+1]^128)-128)<<8)",
    I32: "word({0},{1})",
}
_FORMATS = {I8: "b", U16: "<H", I16: "<h", I32: "<i"}

_HEAD = """
from struct import pack_into
def word(m, a):
 return m[a] | m[a+1] << 8 | m[a+2] << 16 | ((m[a+3] ^ 128) - 128) << 24
"""


class BytecodeWriter(PythonWriter):
    """An address is an index into `m`, the memory, or into `d`, the data."""

    def place(self, base: Region | Pointer, offset: int) -> str:
        if isinstance(base, Region):
            return str(base.start + offset)
        if base is nodes.DATA:
            return str(offset)
        return f"{self.name(base)}{offset:+}" if offset else self.name(base)

    def load(self, address: Address) -> str:
        return _LOADS[address.type].format(_buffer(address), self.location(address))

    def store(self, address: Address, value: str) -> str:
        buffer, location = _buffer(address), self.location(address)
        if address.type == U8:
            return f"{buffer}[{location}]={value}"
        return f"pack_into({_FORMATS[address.type]!r},{buffer},{location},{value})"

    def call(self, name: str, arguments: list[str]) -> str:
        return f"{name}({','.join(['m', 'd', *arguments])})"

    def lines(self) -> list[str]:
        header = self.call(self.function.name, [self.name(p) for p in self.function.parameters])
        return [f"def {header}:", *self.block(self.function.body)]


def _buffer(address: Address) -> str:
    return "d" if address.in_data else "m"


def bytecode_source(program: Program) -> str:
    lines = (line for function in program.functions for line in BytecodeWriter(function).lines())
    return "\n".join([_HEAD, *lines, ""])
