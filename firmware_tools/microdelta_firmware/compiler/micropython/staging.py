"""A list's or a tuple's items to float32, in LLVM's text form.

The runtime's own conversion costs a Pico about 120 cycles an item, so the two usual kinds of
number are read in place. All else goes to the runtime, which refuses what is no number.
"""

import struct

from microdelta_firmware.compiler.kernel.floats import EXPONENT_BIAS, FLOAT_BITS
from microdelta_firmware.compiler.micropython import table
from microdelta_firmware.compiler.micropython.table import field

(_PROBE_BITS,) = struct.unpack("<I", struct.pack("<f", table.PROBE))
# The exponent field for 2^23, less the 1 that a mantissa's top bit adds.
_TOP_EXPONENT = EXPONENT_BIAS - 1


def staging_text(word: str) -> str:
    """From %count_items (1 or more) objects at %items, to %stage.

    A float is an object of its type and its value only on some builds (py/objfloat.c). The
    module's own float shows whether this is one, and lends its type.
    """
    return f"""
  {field("probe", "ptr", "constants", table.PROBE_CONSTANT)}
  {_is_pointer("probe")}
  br i1 %probe.is.pointer, label %probing, label %no.floats
no.floats:
  br label %probed
probing:
  {field("probe.type", "ptr", "probe", 0)}
  {field("probe.value", "i32", "probe", 1)}
  %is.single = icmp eq i32 %probe.value, {_PROBE_BITS}
  %single.type = select i1 %is.single, ptr %probe.type, ptr null
  br label %probed
probed:
  %float.type = phi ptr [null, %no.floats], [%single.type, %probing]
  %items.end = getelementptr ptr, ptr %items, i32 %count_items
  br label %convert
convert:
  %item.at = phi ptr [%items, %probed], [%item.next, %converted]
  %out = phi ptr [%stage, %probed], [%out.next, %converted]
  %item = load ptr, ptr %item.at
  {_is_pointer("item")}
  br i1 %item.is.pointer, label %boxed.item, label %bare.item, {_LIKELY}
boxed.item:
  %item.type = load ptr, ptr %item
  %is.float = icmp eq ptr %item.type, %float.type
  br i1 %is.float, label %float.item, label %other.item, {_LIKELY}
float.item:
  {field("float.bits", "i32", "item", 1)}
  store i32 %float.bits, ptr %out
  br label %converted
bare.item:
  {_small_integer(word)}
other.item:
  {field("set_item", "ptr", "table", table.SET_ITEM)}
  call void %set_item(i32 {ord("f")}, ptr %out, {word} 0, ptr %item)
  br label %converted
converted:
  %item.next = getelementptr ptr, ptr %item.at, i32 1
  %out.next = getelementptr i32, ptr %out, i32 1
  %more = icmp ne ptr %item.next, %items.end
  br i1 %more, label %convert, label %staged
staged:"""


_LIKELY = '!prof !{!"branch_weights", i32 8, i32 1}'


def _is_pointer(name: str) -> str:
    """An object in memory has an address whose low two bits are clear (py/obj.h)."""
    return f"""%{name}.tag = ptrtoint ptr %{name} to i2
  %{name}.is.pointer = icmp eq i2 %{name}.tag, 0"""


def _small_integer(word: str) -> str:
    """One that is under 2^24 in size needs no rounding. Few cores can count leading zeros."""
    text = f"""%item.bits = ptrtoint ptr %item to {word}
  %is.integer = trunc {word} %item.bits to i1
  %whole = ashr {word} %item.bits, 1
  %whole.size = call {word} @llvm.abs.{word}({word} %whole, i1 false)
  %is.short = icmp ult {word} %whole.size, {1 << FLOAT_BITS}
  %is.exact = and i1 %is.integer, %is.short
  br i1 %is.exact, label %integer.item, label %other.item
integer.item:
  %size.0 = {"trunc i64 %whole.size to i32" if word == "i64" else "add i32 %whole.size, 0"}
  %exponent.0 = add i32 {_TOP_EXPONENT}, 0"""
    for step, bits in enumerate((12, 6, 3, 2, 1)):  # which reach any shift up to 23
        text += f"""
  %top.{step} = lshr i32 %size.{step}, {FLOAT_BITS - bits}
  %is.low.{step} = icmp eq i32 %top.{step}, 0
  %raised.{step} = shl i32 %size.{step}, {bits}
  %lowered.{step} = sub i32 %exponent.{step}, {bits}
  %size.{step + 1} = select i1 %is.low.{step}, i32 %raised.{step}, i32 %size.{step}
  %exponent.{step + 1} = select i1 %is.low.{step}, i32 %lowered.{step}, i32 %exponent.{step}"""
    return f"""{text}
  %is.negative = icmp slt {word} %whole, 0
  %sign = select i1 %is.negative, i32 {1 << 8}, i32 0
  %sign.exponent = or i32 %sign, %exponent.{step + 1}
  %head = shl i32 %sign.exponent, {FLOAT_BITS - 1}
  %nonzero.bits = add i32 %head, %size.{step + 1}
  %is.zero = icmp eq i32 %size.0, 0
  %integer.bits = select i1 %is.zero, i32 0, i32 %nonzero.bits
  store i32 %integer.bits, ptr %out
  br label %converted"""
