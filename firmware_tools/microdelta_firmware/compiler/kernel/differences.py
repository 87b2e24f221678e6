"""The sum of the differences between two rows of bytes, each 0..127."""

from microdelta_firmware.compiler.ir import I32, Expr, Program, View
from microdelta_firmware.compiler.kernel.packing import LOW_BYTES

_TOPS = 0x80808080 - (1 << 32)  # each byte's top bit
_ONES = 0x01010101


def differences(k: Program, own: View, other: View, words: int) -> Expr:
    """Where arithmetic wraps, a word's four bytes are worked on at once."""
    total = k.let(0)
    if not k.wraps:
        with k.each(I32.size * words) as index:
            total.add(k.absolute(own[index] - other[index]))
        return total
    for first in range(0, words, 2):  # two words' differences still fit a byte
        sizes = k.let(0)
        for word in range(first, min(first + 2, words)):
            signed = k.let(((own.cast(I32)[word] | _TOPS) - other.cast(I32)[word]) ^ _TOPS)
            negative = k.let((signed >> 7) & _ONES)
            sizes.add((signed ^ ((negative << 8) - negative)) + negative)
        total.add((sizes & LOW_BYTES) + ((sizes >> 8) & LOW_BYTES))
    return k.let((total + (total >> 16)) & 0xFFFF)
