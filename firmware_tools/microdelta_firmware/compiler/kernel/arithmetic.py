"""Integer operations that the kernel's language lacks."""

from microdelta_firmware.compiler.ir import Program, Value, Variable
from microdelta_firmware.compiler.ir.nodes import expr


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


def within(k: Program, value: Value, limit: int) -> Variable:
    """Clipped to +-limit, for a value that seldom is beyond."""
    result = k.let(value)
    with k.when((result + limit).outside(2 * limit), seldom=True):
        result.set(k.select(result < 0, -limit, limit))
        k.pin(result)  # so that this stays a branch
    return result
