"""The entry's steps in LLVM's text form."""

from microdelta_firmware.compiler.emit.llvm import ATTRIBUTES, llvm_body
from microdelta_firmware.compiler.ir import I32, Program, View
from microdelta_firmware.compiler.micropython import table
from microdelta_firmware.compiler.micropython.closure import run_text
from microdelta_firmware.compiler.micropython.entry import Entry
from microdelta_firmware.compiler.micropython.staging import staging_text
from microdelta_firmware.compiler.micropython.table import field
from udelta import ops

_READ, _WRITE = 1, 2  # flags of get_buffer
_STACK_FLOATS = 64


def reserve_stage(program: Program, longest_row: int) -> View | None:
    """Where a list's items are stored as float32. A short one goes on the stack, and takes none."""
    return program.bulk(I32, longest_row) if longest_row > _STACK_FLOATS else None


def entry_text(program: Program, entry: Entry, stage: View | None, bits: int) -> str:
    word = f"i{bits}"  # a size_t
    return f"""{run_text(word)}
define internal i32 @checked_call(ptr %constants, ptr %memory.object, i32 %op, ptr %object)
    noinline {ATTRIBUTES} {{
  %info = alloca [3 x ptr]
  %floats = alloca [{entry.longest_row} x i32]
  %data.at = alloca ptr
  %kind.at = alloca i32
  %size.at = alloca i32
  {table.LOAD}
  {llvm_body(entry.function, program.work, _steps(program, entry, stage, word))}
}}
"""


def _set_data(data: str, kind: str, size: str) -> str:
    return f"""
  store ptr {data}, ptr %data.at
  store i32 {kind}, ptr %kind.at
  store i32 {size}, ptr %size.at"""


def _steps(program: Program, entry: Entry, stage: View | None, word: str) -> dict[str, str]:
    work = program.work.start
    floats = f"%memory, i32 {work + program.distance(stage)}" if stage else "%floats, i32 0"
    return {
        "operation": "%operation = add i32 %op, 0",
        "open_memory": f"""
  {field("get_buffer", "ptr", "table", table.GET_BUFFER)}
  %opened = call zeroext i1 %get_buffer(ptr %memory.object, ptr %info, {word} {_WRITE})
  {field("memory", "ptr", "info", 0)}
  {field("memory.size", word, "info", 1)}
  %enough = icmp uge {word} %memory.size, {entry.memory_bytes}
  %usable = select i1 %opened, i1 %enough, i1 false
  %open_memory = zext i1 %usable to i32""",
        "open_buffer": f"""
  %trait = and i32 %op, {ops.TAKES_ROW}
  %reading = icmp ne i32 %trait, 0
  br label %inspect
inspect:
  br i1 %reading, label %classify, label %buffer
classify:
  {field("get_type", "ptr", "table", table.GET_TYPE)}
  %type = call ptr %get_type(ptr %object)
  {field("type.str", "ptr", "table", table.TYPE_STR)}
  %is.str = icmp eq ptr %type, %type.str
  br i1 %is.str, label %inspected, label %buffer
buffer:
  %buffer.type = phi ptr [null, %inspect], [%type, %classify]
  %flags = phi {word} [{_WRITE}, %inspect], [{_READ}, %classify]
  %is.buffer = call zeroext i1 %get_buffer(ptr %object, ptr %info, {word} %flags)
  br i1 %is.buffer, label %array, label %inspected
array:
  {field("array.items", "ptr", "info", 0)}
  {field("array.size", "i32", "info", 1)}
  {field("typecode", "i32", "info", 2)}
  %is.bytes = icmp eq i32 %typecode, {table.BYTEARRAY_TYPECODE}
  %array.kind = select i1 %is.bytes, i32 {ord("B")}, i32 %typecode
  {_set_data("%array.items", "%array.kind", "%array.size")}
  br label %inspected
inspected:
  %object.type = phi ptr [%type, %classify], [%buffer.type, %buffer], [null, %array]
  %open_buffer = phi i32 [0, %classify], [0, %buffer], [1, %array]""",
        "no_data": _set_data("%memory", "0", "0"),
        "count_items": f"""
  {field("type.list", "ptr", "table", table.TYPE_LIST)}
  %is.list = icmp eq ptr %object.type, %type.list
  br i1 %is.list, label %list, label %maybe.tuple
list:
  {field("list.count", "i32", "object", 2)}
  {field("list.items", "ptr", "object", 3)}
  br label %counted
maybe.tuple:
  ; The table lacks the tuple type, but the empty tuple is a constant that has it.
  {field("new_tuple", "ptr", "table", table.NEW_TUPLE)}
  %empty = call ptr %new_tuple({word} 0, ptr null)
  {field("type.tuple", "ptr", "empty", 0)}
  %is.tuple = icmp eq ptr %object.type, %type.tuple
  br i1 %is.tuple, label %tuple, label %counted
tuple:
  {field("tuple.count", "i32", "object", 1)}
  %tuple.items = getelementptr ptr, ptr %object, i32 2
  br label %counted
counted:
  %count_items = phi i32 [%list.count, %list], [%tuple.count, %tuple], [-1, %maybe.tuple]
  %items = phi ptr [%list.items, %list], [%tuple.items, %tuple], [null, %maybe.tuple]""",
        "stage_items": f"""
  %stage = getelementptr i8, ptr {floats}
  %stage.size = shl i32 %count_items, 2
  {staging_text(word)}
  {_set_data("%stage", str(ord("f")), "%stage.size")}""",
        "call_kernel": f"""
  %work = getelementptr i8, ptr %memory, i32 {work}
  %data = load ptr, ptr %data.at
  %kind = load i32, ptr %kind.at
  %size = load i32, ptr %size.at
  %call_kernel = call i32 @{entry.kernel}(ptr %work, ptr %data, i32 %op, i32 %kind, i32 %size)""",
    }
