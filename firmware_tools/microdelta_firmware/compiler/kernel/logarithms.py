"""Logarithms and ratios, as microdelta_firmware.reference.logarithms defines them."""

from microdelta_firmware.compiler.ir import Expr, Program, Variable
from microdelta_firmware.compiler.kernel.arithmetic import divide
from microdelta_firmware.model.features.base import LOG_BITS, RATIO_BITS

_LEAP = 4  # octaves at a time, while a value is far too large


def log2(k: Program, value: Expr) -> Expr:
    mantissa, octave = k.let(value), k.let(LOG_BITS - 1)
    for octaves in (_LEAP, 1):
        with k.loop(mantissa >= (1 << (LOG_BITS + octaves))):
            mantissa.set(mantissa >> octaves)
            octave.add(octaves)
    with k.loop(mantissa < (1 << LOG_BITS)):
        mantissa.add(mantissa)
        octave.add(-1)
    return (octave << LOG_BITS) + mantissa


def exp2(k: Program, logarithm: Expr) -> Variable:
    """Of 0 to 29 octaves."""
    result = k.let((1 << LOG_BITS) + (logarithm & ((1 << LOG_BITS) - 1)))
    up = k.let((logarithm >> LOG_BITS) - LOG_BITS)
    with k.when(up < 0):
        result.set(result >> -up)
    with k.otherwise():
        result.set(result << up)
    return result


def ratio(k: Program, part: Expr, whole: Expr) -> Variable:
    size = divide(k, k.absolute(part), whole, RATIO_BITS)
    return k.select(part < 0, -size, size)
