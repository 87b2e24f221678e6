"""Making float32 numbers with integer operations, and handing them to the caller."""

from microdelta_firmware.compiler.ir import I32, U16, Cursor, Expr, Program, Variable
from microdelta_firmware.compiler.kernel.request import Request
from udelta import ops

FLOAT_BITS = 24  # of a float32's mantissa
EXPONENT_BIAS = 127 + FLOAT_BITS - 1  # a float32 is mantissa * 2^(its exponent field - this)


def round_to_float(k: Program, value: Variable) -> Expr:
    """Shift `value` right until a float32 holds it, with ties to even. Gives the shift, 0..8.

    The result is within +-2^24.
    """
    shift = k.let(0)
    with k.loop((((value >> (FLOAT_BITS + shift)) + 1) >> 1).ne(0)):
        shift.add(1)
    with k.when(shift):
        kept = k.let(value >> shift)
        twice_lost = (value - (kept << shift)) << 1
        value.set(kept + (twice_lost + (kept & 1) > 1 << shift))
    return shift


def require_floats(k: Program, request: Request, count: int | None = None) -> None:
    """Refuse the request unless its data is an array('f'), and of any `count` that is given."""
    with k.when(request.kind.ne(ord("f"))):
        k.give(ops.WRONG_TYPE)
    if count is not None:
        with k.when(request.size.ne(I32.size * count)):
            k.give(ops.WRONG_LENGTH)


def write_float(k: Program, halves: Cursor, value: Variable, exponent: Expr) -> None:
    """Store float32(value) * 2^exponent, which is never subnormal, as two halves; then move on."""
    top, field = k.let(0), k.let(exponent + EXPONENT_BIAS - 1)
    with k.when(value < 0):
        top.set(0x8000)
        value.set(-value)
    with k.when(value):
        field.add(round_to_float(k, value))
        with k.loop(value < 1 << (FLOAT_BITS - 1)):
            value.add(value)
            field.add(-1)
        # The mantissa's leading bit, or a carry out of it, adds to the exponent field.
        top.add((field << 7) + (value >> 16))
    halves[0] = value & 0xFFFF
    halves[1] = top
    halves.advance(I32.size // U16.size)
