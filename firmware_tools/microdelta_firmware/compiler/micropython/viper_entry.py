"""The entry's steps in viper, and the module around a viper kernel.

Looking up a builtin costs as much as fifty products, and an array has no typecode attribute. So
the steps read objects as the firmware lays them out (py/objarray.h): the type, a word that starts
with the typecode, the length. An array of objects gives away their addresses. Only an object in
memory has one with the low two bits clear.
"""

from microdelta_firmware.compiler.emit.viper import ViperWriter, viper_source
from microdelta_firmware.compiler.ir import Program
from microdelta_firmware.compiler.micropython.entry import Entry, describe_entry
from microdelta_firmware.compiler.micropython.table import BYTEARRAY_TYPECODE
from udelta import ops

_HEAD = """
from array import array
objects = array("O", [None, None, array, bytearray, memoryview, list, tuple])
@micropython.viper
def run(memory, op: int, data) -> int:
 held = objects
 held[0] = memory
 held[1] = data
 known = ptr32(held)
 first = ptr32(known[0])
 second = ptr32(known[1])
 known[0] = 0
 known[1] = 0"""
_ARRAY, _BYTEARRAY, _MEMORYVIEW, _LIST, _TUPLE = (f"known[{place}]" for place in range(2, 7))
_WRITABLE = 0x80  # in a memoryview's typecode
_LOWER_CASE = 0x20


def _steps(entry: Entry) -> dict[str, str]:
    return {
        "operation": "$result = op",
        "open_memory": f"""
$result = 0
if not int(first) & 3 and first[0] == {_BYTEARRAY} and first[2] >= {entry.memory_bytes}:
 $result = 1
 m = first[3]""",
        "open_buffer": f"""
$result = 0
sort = 0
if not int(second) & 3:
 sort = second[0]
if sort == {_ARRAY} or sort == {_BYTEARRAY} or sort == {_MEMORYVIEW}:
 kind = ptr8(second)[4]
 if sort != {_MEMORYVIEW} or kind & {_WRITABLE} or op & {ops.TAKES_ROW}:
  $result = 1
  kind &= {_WRITABLE - 1}
  size = second[2]
  if kind == {BYTEARRAY_TYPECODE}:
   kind = {ord("B")}
  elif (kind | {_LOWER_CASE}) == {ord("h")}:
   size <<= 1
  elif (kind | {_LOWER_CASE}) != {ord("b")}:
   size <<= 2
  d = int(ptr8(data))""",
        "no_data": "d = m\nkind = 0\nsize = 0",
        "count_items": f"""
size = -1
if sort == {_LIST} or sort == {_TUPLE}:
 size = int(len(data))
$result = size""",
        "stage_items": f"""
kind = {ord("f")}
size <<= 2
data = array("f", data)
d = int(ptr8(data))""",
        "call_kernel": f"$result = int({entry.kernel}(m >> 2, d - m, op, kind, size))",
    }


def viper_module(program: Program, longest_row: int) -> str:
    entry = describe_entry(program, longest_row)
    run = ViperWriter(entry.function, _steps(entry)).block(entry.function.body)
    return "\n".join([_HEAD, *run, viper_source(program)])
