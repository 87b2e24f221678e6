"""The function that MicroPython calls, and the closures that it makes, in LLVM's text form.

`run(plan)` gives a closure with no bytecode in it, such as a model's `predict` or `learn`. A soft
timer cannot interrupt one, and it holds the model's lock against another core. udelta/closures.py
makes the plans, and says what each item is.
"""

from microdelta_firmware.compiler.emit.llvm import ATTRIBUTES
from microdelta_firmware.compiler.micropython import table
from microdelta_firmware.compiler.micropython.table import field
from udelta import ops
from udelta.closures import AWAITS, MARKED, ON_FIRST, ON_SECOND

_ITEMS = ("memory", "armed", "otherwise", "lock", "arity", "find", "count", "answers", "form")
_PLAN = {name: 2 + index for index, name in enumerate((*_ITEMS, "values", "float", "steps"))}
_ARMED = {"after": 0, "least": 1}

# As objects. A small integer is its value shifted left, with bit 0 set.
_ZERO = 1
_LOAD_ITEM = 4  # MP_OBJ_SENTINEL, which asks `subscr` for an item
_HANDLER_WORDS = 24  # an nlr_buf_t has 2, and up to 17 registers


def run_text(word: str) -> str:
    """`word` is the type of a size_t. All this needs is `checked_call`."""
    return _entry(word) + _locked(word) + _planned(word)


def _item(name: str, kind: str = "ptr") -> str:
    return field(name, kind, "plan", _PLAN[name])


def _function(name: str, index: int) -> str:
    return field(name, "ptr", "table", index)


def _is_zero(name: str, word: str) -> str:
    return f"%{name}.none = icmp eq ptr %{name}, inttoptr ({word} {_ZERO} to ptr)"


def _widened(name: str, value: str, word: str) -> str:
    return f"%{name} = " + (f"sext i32 {value} to i64" if word == "i64" else f"add i32 {value}, 0")


def _boxed(name: str, value: str, word: str) -> str:
    return f"""{_widened(f"{name}.wide", value, word)}
  %{name}.shifted = shl {word} %{name}.wide, 1
  %{name}.tagged = or {word} %{name}.shifted, 1
  %{name} = inttoptr {word} %{name}.tagged to ptr"""


def _entry(word: str) -> str:
    """Called as a viper function: (self, n_args, n_kw, args).

    The arguments are (memory, operation, data); or (plan); or, from a closure, (memory, plan) and
    then the closure's own.
    """
    return f"""
define ptr @run(ptr %self, {word} %n_args, {word} %n_kw, ptr %args) {ATTRIBUTES} {{
  %closed = alloca [3 x ptr]
  {field("context", "ptr", "self", 1)}
  {field("constants", "ptr", "context", 3)}
  {table.LOAD}
  {field("first", "ptr", "args", 0)}
  %binding = icmp eq {word} %n_args, 1
  br i1 %binding, label %bind, label %inspect
bind:
  {field("bound.memory", "ptr", "first", _PLAN["memory"])}
  store ptr %bound.memory, ptr %closed
  %closed.plan = getelementptr ptr, ptr %closed, i32 1
  store ptr %first, ptr %closed.plan
  {_function("new_closure", table.NEW_CLOSURE)}
  %closure = call ptr %new_closure(ptr %self, {word} 2, ptr %closed)
  ret ptr %closure
inspect:
  {field("plan", "ptr", "args", 1)}
  %bits = ptrtoint ptr %plan to i32
  %direct = trunc i32 %bits to i1
  %keywords = shl {word} %n_kw, 8
  %counts = or {word} %keywords, %n_args
  br i1 %direct, label %count, label %closed.call
count:
  %three = icmp eq {word} %counts, 3
  br i1 %three, label %call, label %box
call:
  %op = ashr i32 %bits, 1
  {field("object", "ptr", "args", 2)}
  %value = call i32 @checked_call(ptr %constants, ptr %first, i32 %op, ptr %object)
  br label %box
box:
  %result = phi i32 [%value, %call], [{ops.WRONG_TYPE}, %count]
  {_boxed("boxed", "%result", word)}
  ret ptr %boxed
closed.call:
  %own.counts = sub {word} %counts, 2
  %own.args = getelementptr ptr, ptr %args, i32 2
  {_function("call_function", table.CALL)}
  {_item("armed")}
  {field("armed.count", word, "armed", 2)}
  {_item("arity", word)}
  %wanted.counts = lshr {word} %arity, 1
  %is.armed = icmp ne {word} %armed.count, 0
  %is.plain = icmp eq {word} %own.counts, %wanted.counts
  %usable = and i1 %is.armed, %is.plain
  br i1 %usable, label %serve, label %hand.over
serve:
  {field("options", "ptr", "armed", 3)}
  {field("after", "ptr", "options", _ARMED["after"])}
  {field("least", "i32", "options", _ARMED["least"])}
  %answer = call ptr @locked(ptr %constants, ptr %plan, ptr %own.args, i32 %least)
  %refused = icmp eq ptr %answer, null
  br i1 %refused, label %hand.over, label %served
served:
  {_is_zero("after", word)}
  br i1 %after.none, label %done, label %follow
follow:
  ; after(the answer, the first argument, the last)
  {field("own.first", "ptr", "args", 2)}
  %own.end = getelementptr ptr, ptr %args, {word} %n_args
  {field("own.last", "ptr", "own.end", -1)}
  store ptr %answer, ptr %closed
  %told.first = getelementptr ptr, ptr %closed, i32 1
  store ptr %own.first, ptr %told.first
  %told.last = getelementptr ptr, ptr %closed, i32 2
  store ptr %own.last, ptr %told.last
  call ptr %call_function(ptr %after, {word} 3, ptr %closed)
  br label %done
done:
  ret ptr %answer
hand.over:
  {_item("otherwise")}
  %handled = call ptr %call_function(ptr %otherwise, {word} %own.counts, ptr %own.args)
  ret ptr %handled
}}
"""


def _locked(word: str) -> str:
    """The answer, or null. An exception, as for an item that is no number, frees the lock too."""
    return f"""
define internal ptr @locked(ptr %constants, ptr %plan, ptr %args, i32 %least)
    noinline {ATTRIBUTES} {{
  %handler = alloca [{_HANDLER_WORDS} x ptr]
  {table.LOAD}
  {_item("lock")}
  {_is_zero("lock", word)}
  br i1 %lock.none, label %lockless, label %check
lockless:
  %plain = call ptr @planned(ptr %constants, ptr %plan, ptr %args, i32 %least)
  ret ptr %plain
check:
  ; Firmware that catches exceptions with setjmp has a larger handler. Bytecode serves it.
  {_function("setjmp", table.SETJMP)}
  %own.jumps = icmp eq ptr %setjmp, null
  br i1 %own.jumps, label %acquire, label %busy
acquire:
  {_function("call", table.CALL)}
  {field("acquire.function", "ptr", "lock", 2)}
  {field("release", "ptr", "lock", 3)}
  store ptr inttoptr ({word} {_ZERO} to ptr), ptr %handler
  %acquired = call ptr %call(ptr %acquire.function, {word} 1, ptr %handler)
  {_function("true", table.TRUE)}
  %alone = icmp eq ptr %acquired, %true
  br i1 %alone, label %try, label %busy
busy:
  ret ptr null
try:
  {_function("push", table.PUSH_HANDLER)}
  %raised = call i32 %push(ptr %handler) returns_twice
  %sound = icmp eq i32 %raised, 0
  br i1 %sound, label %work, label %caught
work:
  %answer = call ptr @planned(ptr %constants, ptr %plan, ptr %args, i32 %least)
  {_function("pop", table.POP_HANDLER)}
  call void %pop()
  call ptr %call(ptr %release, {word} 0, ptr %args)
  ret ptr %answer
caught:
  call ptr %call(ptr %release, {word} 0, ptr %args)
  {field("exception", "ptr", "handler", 1)}
  {_function("raise", table.RAISE)}
  call void %raise(ptr %exception)
  ret ptr null
}}
"""


def _planned(word: str) -> str:
    """Each step is an operation, where its data is, and the result that lets the next one run."""
    return f"""
define internal ptr @planned(ptr %constants, ptr %plan, ptr %args, i32 %least)
    noinline {ATTRIBUTES} {{
  %lone = alloca [3 x ptr]
  {table.LOAD}
  {_item("memory")}
  {_function("none", table.NONE)}
  {_function("call", table.CALL)}
  {field("length", word, "plan", 1)}
  %plan.items = getelementptr ptr, ptr %plan, i32 1
  %last.at = getelementptr ptr, ptr %plan.items, {word} %length
  %first.at = getelementptr ptr, ptr %plan, i32 {_PLAN["steps"]}
  {_item("find")}
  {_is_zero("find", word)}
  br i1 %find.none, label %start, label %look.up
look.up:
  %second.at = getelementptr ptr, ptr %args, i32 1
  %found = call ptr %call(ptr %find, {word} 1, ptr %second.at)
  %found.bits = ptrtoint ptr %found to i32
  %is.known = trunc i32 %found.bits to i1
  %found.number = ashr i32 %found.bits, 1
  br i1 %is.known, label %start, label %refuse
start:
  %number = phi i32 [0, %0], [%found.number, %look.up]
  br label %step
step:
  %step.at = phi ptr [%first.at, %start], [%next.at, %next]
  %step.bits = load i32, ptr %step.at
  %code = lshr i32 %step.bits, 1
  %operation = and i32 %code, {ops.CODE_MASK}
  %is.last = icmp eq ptr %step.at, %last.at
  %mark = and i32 %code, {MARKED}
  %is.marked = icmp ne i32 %mark, 0
  br i1 %is.marked, label %marked, label %choose
marked:
  %argument = shl i32 %number, {ops.ARGUMENT_SHIFT}
  %numbered = or i32 %operation, %argument
  {_item("count")}
  {field("count.items", "ptr", "count", 3)}
  %old.count = load i32, ptr %count.items
  %raised.count = add i32 %old.count, 2
  %new.count = and i32 %raised.count, {(ops.COUNT_MASK << 1) | 1}
  store i32 %new.count, ptr %count.items
  br label %choose
choose:
  %op = phi i32 [%operation, %step], [%numbered, %marked]
  {_item("values")}
  %given = and i32 %code, {ON_FIRST | ON_SECOND}
  %is.given = icmp ne i32 %given, 0
  br i1 %is.given, label %take, label %run
take:
  %place = lshr i32 %given, {ON_SECOND.bit_length() - 1}
  %data.at = getelementptr ptr, ptr %args, i32 %place
  %data = load ptr, ptr %data.at
  {_function("get_type", table.GET_TYPE)}
  %type = call ptr %get_type(ptr %data)
  {_item("float")}
  %is.float = icmp eq ptr %type, %float
  %data.bits = ptrtoint ptr %data to i32
  %is.int = trunc i32 %data.bits to i1
  %is.bare = or i1 %is.float, %is.int
  br i1 %is.bare, label %wrap, label %run
wrap:
  ; A bare number becomes a tuple of one, on the stack. The plan is a tuple, and lends its type.
  {field("tuple.type", "ptr", "plan", 0)}
  store ptr %tuple.type, ptr %lone
  %lone.length = getelementptr ptr, ptr %lone, i32 1
  store {word} 1, ptr %lone.length
  %lone.item = getelementptr ptr, ptr %lone, i32 2
  store ptr %data, ptr %lone.item
  br label %run
run:
  %object = phi ptr [%values, %choose], [%data, %take], [%lone, %wrap]
  %result = call i32 @checked_call(ptr %constants, ptr %memory, i32 %op, ptr %object)
  %is.refused = icmp slt i32 %result, 0
  br i1 %is.refused, label %refuse, label %accepted
accepted:
  br i1 %is.last, label %weigh, label %next
next:
  %next.at = getelementptr ptr, ptr %step.at, i32 1
  %awaited = lshr i32 %code, {AWAITS.bit_length() - 1}
  %goes.on = icmp eq i32 %result, %awaited
  br i1 %goes.on, label %step, label %nothing
weigh:
  {_item("answers")}
  {_is_zero("answers", word)}
  br i1 %answers.none, label %nothing, label %answering
answering:
  %any.will.do = icmp eq i32 %least, {_ZERO}
  br i1 %any.will.do, label %answer, label %doubt
doubt:
  %confidence = call i32 @checked_call(ptr %constants, ptr %memory, i32 {ops.CONFIDENCE}, ptr %none)
  %least.number = lshr i32 %least, 1
  %is.sure = icmp sge i32 %confidence, %least.number
  br i1 %is.sure, label %answer, label %nothing
answer:
  {_item("form")}
  {_is_zero("form", word)}
  br i1 %form.none, label %pick, label %convert
pick:
  {_boxed("index", "%result", word)}
  {_function("subscr", table.SUBSCR)}
  %picked = call ptr %subscr(ptr %answers, ptr %index, ptr inttoptr ({word} {_LOAD_ITEM} to ptr))
  ret ptr %picked
convert:
  %converted = call ptr %call(ptr %form, {word} 1, ptr %answers.at)
  ret ptr %converted
nothing:
  ret ptr %none
refuse:
  ret ptr null
}}
"""
