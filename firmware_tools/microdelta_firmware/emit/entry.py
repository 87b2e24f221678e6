"""The native entry point: from MicroPython's objects to a checked call of the kernel."""

from microdelta_firmware.emit.llvm import ATTRIBUTES
from udelta import ops

# Places in the runtime's function table (py/nativeglue.h), fixed for .mpy version 6.3.
NEW_TUPLE, GET_TYPE, GET_BUFFER, SET_ITEM, TYPE_STR, TYPE_LIST = 19, 56, 65, 71, 74, 75
_READ, _WRITE = 1, 2  # flags of get_buffer
_BYTEARRAY = 1  # its typecode


def entry_text(kernel: str, word: str, work: int, stage: int, longest_row: int, size: int) -> str:
    """`run(memory, operation, data)`, called as a viper function: (self, n_args, n_kw, args).

    A list or tuple is stored as float32 at offset `stage`, by the runtime, which raises TypeError
    for an item that is no number. `word` is the type of a size_t; `size` is the memory's.
    """

    def field(name: str, kind: str, record: str, index: int) -> str:
        return (
            f"%{name}.at = getelementptr ptr, ptr %{record}, i32 {index}\n"
            f"%{name} = load {kind}, ptr %{name}.at"
        )

    return f"""
define {word} @run(ptr %self, {word} %n_args, {word} %n_kw, ptr %args) {ATTRIBUTES} {{
  %info = alloca [3 x ptr]
  %three = icmp eq {word} %n_args, 3
  br i1 %three, label %open, label %refuse
open:
  {field("context", "ptr", "self", 1)}
  {field("constants", "ptr", "context", 3)}
  {field("table", "ptr", "constants", 0)}
  {field("get_buffer", "ptr", "table", GET_BUFFER)}
  {field("memory.object", "ptr", "args", 0)}
  %opened = call zeroext i1 %get_buffer(ptr %memory.object, ptr %info, {word} {_WRITE})
  br i1 %opened, label %measure, label %refuse
measure:
  {field("memory", "ptr", "info", 0)}
  {field("memory.size", word, "info", 1)}
  %enough = icmp uge {word} %memory.size, {size}
  br i1 %enough, label %inspect, label %refuse
inspect:
  ; A small integer is its value shifted left, with bit 0 set.
  {field("op.object", "i32", "args", 1)}
  %op = ashr i32 %op.object, 1
  %code = and i32 %op, {ops.ARGUMENT - 1}
  %reading = icmp ult i32 %code, {ops.RESULT}
  {field("object", "ptr", "args", 2)}
  br i1 %reading, label %classify, label %buffer
classify:
  {field("get_type", "ptr", "table", GET_TYPE)}
  %type = call ptr %get_type(ptr %object)
  {field("type.str", "ptr", "table", TYPE_STR)}
  %is.str = icmp eq ptr %type, %type.str
  br i1 %is.str, label %refuse, label %buffer
buffer:
  %object.type = phi ptr [null, %inspect], [%type, %classify]
  %flags = phi {word} [{_WRITE}, %inspect], [{_READ}, %classify]
  %is.buffer = call zeroext i1 %get_buffer(ptr %object, ptr %info, {word} %flags)
  br i1 %is.buffer, label %array, label %other
array:
  {field("array.items", "ptr", "info", 0)}
  {field("array.size", "i32", "info", 1)}
  {field("typecode", "i32", "info", 2)}
  %is.bytes = icmp eq i32 %typecode, {_BYTEARRAY}
  %array.kind = select i1 %is.bytes, i32 {ord("B")}, i32 %typecode
  br label %call
other:
  br i1 %reading, label %maybe.list, label %call
maybe.list:
  {field("type.list", "ptr", "table", TYPE_LIST)}
  %is.list = icmp eq ptr %object.type, %type.list
  br i1 %is.list, label %list, label %maybe.tuple
list:
  {field("list.count", "i32", "object", 2)}
  {field("list.items", "ptr", "object", 3)}
  br label %sequence
maybe.tuple:
  ; The table lacks the tuple type, but the empty tuple is a constant that has it.
  {field("new_tuple", "ptr", "table", NEW_TUPLE)}
  %empty = call ptr %new_tuple({word} 0, ptr null)
  {field("type.tuple", "ptr", "empty", 0)}
  %is.tuple = icmp eq ptr %object.type, %type.tuple
  br i1 %is.tuple, label %tuple, label %refuse
tuple:
  {field("tuple.count", "i32", "object", 1)}
  %tuple.items = getelementptr ptr, ptr %object, i32 2
  br label %sequence
sequence:
  %count = phi i32 [%list.count, %list], [%tuple.count, %tuple]
  %items = phi ptr [%list.items, %list], [%tuple.items, %tuple]
  %stage = getelementptr i8, ptr %memory, i32 {stage}
  %stage.size = shl i32 %count, 2
  {field("set_item", "ptr", "table", SET_ITEM)}
  %last = sub i32 %count, 1
  %fits = icmp ult i32 %last, {longest_row}
  br i1 %fits, label %convert, label %done
convert:
  %i = phi {word} [0, %sequence], [%next, %convert]
  %left = phi i32 [%count, %sequence], [%left.next, %convert]
  %item.at = getelementptr ptr, ptr %items, {word} %i
  %item = load ptr, ptr %item.at
  call void %set_item(i32 {ord("f")}, ptr %stage, {word} %i, ptr %item)
  %next = add {word} %i, 1
  %left.next = sub i32 %left, 1
  %more = icmp ne i32 %left.next, 0
  br i1 %more, label %convert, label %call
call:
  %data = phi ptr [%array.items, %array], [%memory, %other], [%stage, %convert]
  %kind = phi i32 [%array.kind, %array], [0, %other], [{ord("f")}, %convert]
  %data.size = phi i32 [%array.size, %array], [0, %other], [%stage.size, %convert]
  %work = getelementptr i8, ptr %memory, i32 {work}
  %value = call i32 @{kernel}(ptr %work, ptr %data, i32 %op, i32 %kind, i32 %data.size)
  br label %done
refuse:
  br label %done
done:
  %result = phi i32 [%value, %call], [{ops.WRONG_TYPE}, %refuse], [{ops.WRONG_LENGTH}, %sequence]
  %wide = {"sext i32 %result to i64" if word == "i64" else "add i32 %result, 0"}
  %shifted = shl {word} %wide, 1
  %boxed = or {word} %shifted, 1
  ret {word} %boxed
}}
"""
