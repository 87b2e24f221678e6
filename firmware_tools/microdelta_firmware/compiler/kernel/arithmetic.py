"""Integer operations that some core has no instruction for."""

from microdelta_firmware.compiler.ir import Expr, Program, Value, Variable
from microdelta_firmware.compiler.ir.nodes import expr

FLOAT_BITS = 24  # of a float32's mantissa


def rescale(k: Program, value: Value, shift: int, low: int, high: int) -> Variable:
    """floor(value / 2^shift), saturated."""
    if shift < 0:
        return k.clip(k.clip(value, low, high) << -shift, low, high)
    return k.clip(expr(value) >> shift, low, high)


def divide(k: Program, dividend: Value, divisor: Value, bits: int) -> Variable:
    """floor(dividend * 2^bits / divisor), for 0 <= dividend < 2 * divisor <= 2^30."""
    rest, by, quotient = k.let(dividend), k.let(divisor), k.let(0)
    with k.each(bits + 1):
        quotient.add(quotient)
        with k.when(rest >= by):
            rest.set(rest - by)
            quotient.add(1)
        rest.add(rest)
    return quotient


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
