"""A kernel as plain Python, for firmware that loads no machine code."""

from microdelta_firmware.compiler.emit.python import PythonWriter
from microdelta_firmware.compiler.ir import I8, I16, I32, U8, U16, Program, nodes
from microdelta_firmware.compiler.ir.nodes import Address, Pointer, Region
from udelta import ops

_LOADS = {
    U8: "{0}[{1}]",
    I8: "(({0}[{1}]^128)-128)",
    U16: "({0}[(t:={1})]|{0}[t+1]<<8)",
    I16: "({0}[(t:={1})]|({0}[t+1]^128)-128<<8)",
    I32: "word({0},{1})",
}
_FORMATS = {I8: "b", U16: "<H", I16: "<h", I32: "<i"}

# Bytecode cannot see an array's type, so every reading is first stored as float32.
_ENTRY = """
from array import array
from struct import pack_into, unpack_from
stage = bytearray({stage_bytes})
def word(m, a):
 return m[a] | m[a+1] << 8 | m[a+2] << 16 | (m[a+3] ^ 128) - 128 << 24
def run(m, op, data):
 if not op & ({ops.TAKES_ROW} | {ops.FILLS_ROW}):
  return {entry}(m, data, op, 66, len(data) if data else 0)
 kind = type(data)
 if kind not in sequences:
  return {ops.WRONG_TYPE}
 count = len(data)
 if 4 * count > {stage_bytes}:
  return {ops.WRONG_LENGTH}
 if op & {ops.TAKES_ROW}:
  for i in range(count):
   pack_into("<f", stage, 4 * i, data[i])
  return {entry}(m, stage, op, 102, 4 * count)
 if kind is list or kind is tuple or count and type(data[0]) is not float:
  return {ops.WRONG_TYPE}
 result = {entry}(m, stage, op, 102, 4 * count)
 if result >= 0:
  for i in range(count):
   data[i] = unpack_from("<f", stage, 4 * i)[0]
 return result
sequences = (list, array, tuple, bytearray, bytes, memoryview)
"""


class _Writer(PythonWriter):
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


def bytecode_source(program: Program, longest_row: int) -> str:
    entry = _ENTRY.format(ops=ops, entry=program.functions[-1].name, stage_bytes=4 * longest_row)
    lines = (line for function in program.functions for line in _Writer(function).lines())
    return "\n".join([entry, *lines, ""])
