"""The entry's steps in LLVM's text form, and the function that MicroPython calls."""

from microdelta_firmware.compiler.emit.llvm import ATTRIBUTES, llvm_body
from microdelta_firmware.compiler.ir import I32, Program, View
from microdelta_firmware.compiler.micropython.entry import Entry
from udelta import ops

# Places in the runtime's function table (py/nativeglue.h), fixed for .mpy version 6.3.
NEW_TUPLE, CALL, NEW_CLOSURE, GET_TYPE, GET_BUFFER = 19, 27, 43, 56, 65
TRUE, SET_ITEM, TYPE_STR, TYPE_LIST = 2, 71, 74, 75
_READ, _WRITE = 1, 2  # flags of get_buffer
_BYTEARRAY = 1  # its typecode
_ZERO = 1  # as an object: `acquire(0)` does not wait


def _field(name: str, kind: str, record: str, index: int) -> str:
    return (
        f"%{name}.at = getelementptr ptr, ptr %{record}, i32 {index}\n"
        f"%{name} = load {kind}, ptr %{name}.at"
    )


def reserve_stage(program: Program, longest_row: int) -> View | None:
    """Where a list's items are stored as float32. A short one goes on the stack, and takes none."""
    return program.bulk(I32, longest_row) if longest_row > ops.STACK_ROW else None


def entry_text(program: Program, entry: Entry, stage: View | None, bits: int) -> str:
    word = f"i{bits}"  # a size_t
    return f"""{_run_text(word)}
define internal i32 @checked_call(ptr %table, ptr %memory.object, i32 %op, ptr %object,
    ptr %lock) {ATTRIBUTES} {{
  %info = alloca [3 x ptr]
  %floats = alloca [{entry.longest_row} x i32]
  %data.at = alloca ptr
  %kind.at = alloca i32
  %size.at = alloca i32
  {llvm_body(entry.function, program.work, _steps(program, entry, stage, word))}
}}
"""


def _run_text(word: str) -> str:
    """`run(memory, operation, data)`, called as a viper function: (self, n_args, n_kw, args).

    `run((memory, labels, otherwise, lock))` gives a `predict` with no bytecode in it: a closure
    that calls `run(memory, that tuple, reading)`. It gives the label from the list, and hands any
    call that the kernel refuses to `otherwise`. `lock` is 0, or the tuple (acquire, release).
    """
    return f"""
define ptr @run(ptr %self, {word} %n_args, {word} %n_kw, ptr %args) {ATTRIBUTES} {{
  %closed = alloca [2 x ptr]
  {_field("context", "ptr", "self", 1)}
  {_field("constants", "ptr", "context", 3)}
  {_field("table", "ptr", "constants", 0)}
  {_field("first", "ptr", "args", 0)}
  %binding = icmp eq {word} %n_args, 1
  br i1 %binding, label %bind, label %inspect
bind:
  {_field("bound.memory", "ptr", "first", 2)}
  store ptr %bound.memory, ptr %closed
  %closed.tuple = getelementptr ptr, ptr %closed, i32 1
  store ptr %first, ptr %closed.tuple
  {_field("new_closure", "ptr", "table", NEW_CLOSURE)}
  %closure = call ptr %new_closure(ptr %self, {word} 2, ptr %closed)
  ret ptr %closure
inspect:
  ; A small integer is its value shifted left, with bit 0 set.
  {_field("second", "ptr", "args", 1)}
  %bits = ptrtoint ptr %second to i32
  %direct = trunc i32 %bits to i1
  %number = ashr i32 %bits, 1
  %op = select i1 %direct, i32 %number, i32 {ops.PREDICT}
  %keywords = shl {word} %n_kw, 8
  %counts = or {word} %keywords, %n_args
  %three = icmp eq {word} %counts, 3
  br i1 %three, label %call, label %answer
call:
  {_field("object", "ptr", "args", 2)}
  br i1 %direct, label %enter, label %closed.call
closed.call:
  {_field("given.lock", "ptr", "second", 5)}
  br label %enter
enter:
  %lock = phi ptr [%second, %call], [%given.lock, %closed.call]
  %value = call i32 @checked_call(ptr %table, ptr %first, i32 %op, ptr %object, ptr %lock)
  br label %answer
answer:
  %result = phi i32 [%value, %enter], [{ops.WRONG_TYPE}, %inspect]
  %wide = {"sext i32 %result to i64" if word == "i64" else "add i32 %result, 0"}
  br i1 %direct, label %box, label %look.up
box:
  %shifted = shl {word} %wide, 1
  %tagged = or {word} %shifted, 1
  %boxed = inttoptr {word} %tagged to ptr
  ret ptr %boxed
look.up:
  {_field("labels", "ptr", "second", 3)}
  {_field("labels.count", word, "labels", 2)}
  %known = icmp ult {word} %wide, %labels.count
  br i1 %known, label %label, label %hand.over
label:
  {_field("labels.items", "ptr", "labels", 3)}
  %label.at = getelementptr ptr, ptr %labels.items, {word} %wide
  %label.object = load ptr, ptr %label.at
  ret ptr %label.object
hand.over:
  {_field("otherwise", "ptr", "second", 4)}
  {_field("call_function", "ptr", "table", CALL)}
  %own.counts = sub {word} %counts, 2
  %own.args = getelementptr ptr, ptr %args, i32 2
  %handled = call ptr %call_function(ptr %otherwise, {word} %own.counts, ptr %own.args)
  ret ptr %handled
}}
"""


def _set_data(data: str, kind: str, size: str) -> str:
    return f"""
  store ptr {data}, ptr %data.at
  store i32 {kind}, ptr %kind.at
  store i32 {size}, ptr %size.at"""


def _steps(program: Program, entry: Entry, stage: View | None, word: str) -> dict[str, str]:
    """The runtime converts each staged item, and raises TypeError for one that is no number."""
    work = program.work.start
    floats = f"%memory, i32 {work + program.distance(stage)}" if stage else "%floats, i32 0"
    return {
        "operation": "%operation = add i32 %op, 0",
        "open_memory": f"""
  {_field("get_buffer", "ptr", "table", GET_BUFFER)}
  %opened = call zeroext i1 %get_buffer(ptr %memory.object, ptr %info, {word} {_WRITE})
  {_field("memory", "ptr", "info", 0)}
  {_field("memory.size", word, "info", 1)}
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
  {_field("get_type", "ptr", "table", GET_TYPE)}
  %type = call ptr %get_type(ptr %object)
  {_field("type.str", "ptr", "table", TYPE_STR)}
  %is.str = icmp eq ptr %type, %type.str
  br i1 %is.str, label %inspected, label %buffer
buffer:
  %buffer.type = phi ptr [null, %inspect], [%type, %classify]
  %flags = phi {word} [{_WRITE}, %inspect], [{_READ}, %classify]
  %is.buffer = call zeroext i1 %get_buffer(ptr %object, ptr %info, {word} %flags)
  br i1 %is.buffer, label %array, label %inspected
array:
  {_field("array.items", "ptr", "info", 0)}
  {_field("array.size", "i32", "info", 1)}
  {_field("typecode", "i32", "info", 2)}
  %is.bytes = icmp eq i32 %typecode, {_BYTEARRAY}
  %array.kind = select i1 %is.bytes, i32 {ord("B")}, i32 %typecode
  {_set_data("%array.items", "%array.kind", "%array.size")}
  br label %inspected
inspected:
  %object.type = phi ptr [%type, %classify], [%buffer.type, %buffer], [null, %array]
  %open_buffer = phi i32 [0, %classify], [0, %buffer], [1, %array]""",
        "no_data": _set_data("%memory", "0", "0"),
        "count_items": f"""
  {_field("type.list", "ptr", "table", TYPE_LIST)}
  %is.list = icmp eq ptr %object.type, %type.list
  br i1 %is.list, label %list, label %maybe.tuple
list:
  {_field("list.count", "i32", "object", 2)}
  {_field("list.items", "ptr", "object", 3)}
  br label %counted
maybe.tuple:
  ; The table lacks the tuple type, but the empty tuple is a constant that has it.
  {_field("new_tuple", "ptr", "table", NEW_TUPLE)}
  %empty = call ptr %new_tuple({word} 0, ptr null)
  {_field("type.tuple", "ptr", "empty", 0)}
  %is.tuple = icmp eq ptr %object.type, %type.tuple
  br i1 %is.tuple, label %tuple, label %counted
tuple:
  {_field("tuple.count", "i32", "object", 1)}
  %tuple.items = getelementptr ptr, ptr %object, i32 2
  br label %counted
counted:
  %count_items = phi i32 [%list.count, %list], [%tuple.count, %tuple], [-1, %maybe.tuple]
  %items = phi ptr [%list.items, %list], [%tuple.items, %tuple], [null, %maybe.tuple]""",
        "stage_items": f"""
  %stage = getelementptr i8, ptr {floats}
  %stage.size = shl i32 %count_items, 2
  {_field("set_item", "ptr", "table", SET_ITEM)}
  br label %staging
staging:
  br label %convert
convert:
  %i = phi {word} [0, %staging], [%next, %convert]
  %left = phi i32 [%count_items, %staging], [%left.next, %convert]
  %item.at = getelementptr ptr, ptr %items, {word} %i
  %item = load ptr, ptr %item.at
  call void %set_item(i32 {ord("f")}, ptr %stage, {word} %i, ptr %item)
  %next = add {word} %i, 1
  %left.next = sub i32 %left, 1
  %more = icmp ne i32 %left.next, 0
  br i1 %more, label %convert, label %staged
staged:
  {_set_data("%stage", str(ord("f")), "%stage.size")}""",
        "call_kernel": f"""
  %work = getelementptr i8, ptr %memory, i32 {work}
  %data = load ptr, ptr %data.at
  %kind = load i32, ptr %kind.at
  %size = load i32, ptr %size.at
  ; A small integer stands for no lock. Staging is over, so nothing can raise while one is held.
  %lock.bits = ptrtoint ptr %lock to i32
  %lockless = trunc i32 %lock.bits to i1
  br label %locking
locking:
  br i1 %lockless, label %kernel, label %acquire
acquire:
  {_field("call", "ptr", "table", CALL)}
  {_field("acquire.function", "ptr", "lock", 2)}
  store ptr inttoptr ({word} {_ZERO} to ptr), ptr %info
  %acquired = call ptr %call(ptr %acquire.function, {word} 1, ptr %info)
  {_field("true", "ptr", "table", TRUE)}
  %alone = icmp eq ptr %acquired, %true
  br i1 %alone, label %kernel, label %called
kernel:
  %outcome = call i32 @{entry.kernel}(ptr %work, ptr %data, i32 %op, i32 %kind, i32 %size)
  br i1 %lockless, label %called, label %release
release:
  {_field("call.again", "ptr", "table", CALL)}
  {_field("release.function", "ptr", "lock", 3)}
  call ptr %call.again(ptr %release.function, {word} 0, ptr %info)
  br label %called
called:
  %call_kernel = phi i32 [{ops.WRONG_TYPE}, %acquire], [%outcome, %kernel], [%outcome, %release]""",
    }
