"""u, the coarsened copy of a layer's input that the default rule multiplies by."""

from dataclasses import dataclass

from microdelta_firmware.compiler.ir import I16, U8, Expr, Value, View, nodes
from microdelta_firmware.compiler.kernel.dense import Dense
from microdelta_firmware.compiler.kernel.loops import in_steps
from microdelta_firmware.compiler.kernel.products.portable import BOTH

LEAST_BOUND = 4


@dataclass(frozen=True)
class Coarse:
    energy: Expr  # the sum of u * u
    bound: Value  # no |u| is more; it is at least LEAST_BOUND
    pairs: list[Expr]  # the words that were stored, if the loop was written out whole


def coarsen(dense: Dense, by: int, to: View, unroll: int) -> Coarse:
    """Store u = (x + half) >> by, as words of u[i] + u[i + 1] * 65536."""
    k, x = dense.k, dense.x
    half, energy, out = 1 << by >> 1, k.let(0), k.cursor(to)
    bits = k.let(LEAST_BOUND)  # all those set in any u, which counts if none is negative
    pairs: list[Expr] = []

    def store(index: int, value: Expr) -> None:
        out[index] = pair = k.let(value)
        pairs.append(pair)
        if not x.low:
            bits.set(bits | pair)

    def apart(words: View, index: int) -> None:
        pair = words.skip(index).cast(U8 if x.narrow else I16)
        places = (2, 0) if x.narrow else (0, 1)
        first, second = (k.let(pair[at] + (half + x.base) >> by) for at in places)
        store(index, first + (second << 16))
        energy.add(first * first + second * second)

    def together(words: View, index: int) -> None:
        swapped = k.let(words[index] + half * BOTH >> by & (0xFF >> by) * BOTH)
        store(index, swapped.high_bits(16) | swapped << 16)
        energy.set(nodes.PairProducts(energy, swapped, swapped))

    if x.count > 1:
        dsp = k.wraps and dense.packing.dsp and x.narrow and not x.low
        in_steps(k, x.words, x.count // 2, unroll, together if dsp else apart, out.advance)
    if x.count % 2:
        last = k.let(x[x.count - 1] + half >> by)
        store(0, last)
        energy.add(last * last)
    if x.low:
        return Coarse(energy, max((max(x.high, -x.low) >> by) + 1, LEAST_BOUND), pairs)
    return Coarse(energy, k.let((bits | bits >> 16) & 0xFF), pairs)
