"""u, the coarsened copy of a layer's input that a normalised step multiplies by."""

from typing import NamedTuple

from microdelta_firmware.compiler.ir import Expr, Value, View
from microdelta_firmware.compiler.kernel.dense import Dense
from microdelta_firmware.compiler.kernel.loops import in_steps
from microdelta_firmware.model.rules.normalised import COARSE_BITS, LayerStep


class Coarse(NamedTuple):
    energy: Expr  # at least the sum of u * u
    bias_gain: Value  # the bias moves by d times this, which is within +-2^21
    bits: int = COARSE_BITS  # no |u| is more than 2^this


def coarsen(dense: Dense, step: LayerStep, to: View, unroll: int) -> Coarse:
    """Store u = (x + half) >> coarse, as words of u[i] + u[i + 1] * 65536."""
    k, x = dense.k, dense.x
    energy, out = k.let(0), k.cursor(to)

    def rounded(word: View, half: int) -> Expr:
        u = k.let((x.in_word(word, half) + (1 << step.coarse) // 2) >> step.coarse)
        energy.add(u * u)
        return u

    def turn(words: View, index: int) -> None:
        out[index] = rounded(words.skip(index), 0) + (rounded(words.skip(index), 1) << 16)

    if x.count > 1:
        in_steps(k, x.words, x.count // 2, unroll, turn, out.advance)
    if x.count % 2:
        out[0] = rounded(x.words.skip(x.count // 2), 0)
    return Coarse(energy, step.bias_gain)
