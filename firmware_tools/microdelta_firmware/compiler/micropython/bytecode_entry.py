"""The entry's steps in plain Python, and the module around a bytecode kernel."""

from microdelta_firmware.compiler.emit.bytecode import BytecodeWriter, bytecode_source
from microdelta_firmware.compiler.ir import Program
from microdelta_firmware.compiler.micropython.entry import Entry, describe_entry
from udelta import ops

_HEAD = """
from array import array
from struct import unpack_from
stage = bytearray({stage_bytes})
sequences = (list, array, tuple, bytearray, bytes, memoryview)
def run(m, op, data):"""


def _steps(entry: Entry) -> dict[str, str]:
    """Bytecode cannot see an array's type, so every row goes by way of the stage."""
    return {
        "operation": "$result = op",
        "open_memory": "$result = 1  # every access is checked",
        "open_buffer": f"""
$result = fills = 0
if op & {ops.FILLS_ROW}:
 if type(data) in (array, memoryview) and (not data or type(data[0]) is float):
  $result = fills = 1
  d, kind, size = stage, {ord("f")}, 4 * len(data)
elif data and not op & {ops.TAKES_ROW}:
 $result = 1
 d, kind, size = data, {ord("B")}, len(data)""",
        "no_data": "d = kind = size = 0",
        "count_items": "$result = count = len(data) if type(data) in sequences else -1",
        "stage_items": f"""
for i in range(count):
 pack_into("<f", stage, 4 * i, data[i])
d, kind, size = stage, {ord("f")}, 4 * count""",
        "call_kernel": f"""
$result = {entry.kernel}(m, d, op, kind, size)
if fills and $result >= 0:
 for i in range(min(len(data), {entry.longest_row})):
  data[i] = unpack_from("<f", stage, 4 * i)[0]""",
    }


def bytecode_module(program: Program, longest_row: int) -> str:
    entry = describe_entry(program, longest_row)
    run = BytecodeWriter(entry.function, _steps(entry)).block(entry.function.body)
    return "\n".join([_HEAD.format(stage_bytes=4 * longest_row), *run, bytecode_source(program)])
