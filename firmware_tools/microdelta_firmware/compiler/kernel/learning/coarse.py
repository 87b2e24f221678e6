"""u, the coarsened copy of a layer's input that the default rule multiplies by."""

import functools
from dataclasses import dataclass, field

from microdelta_firmware.compiler.ir import Expr, Value, View
from microdelta_firmware.compiler.kernel.core import Core
from microdelta_firmware.compiler.kernel.dense import Dense
from microdelta_firmware.compiler.kernel.loops import in_steps
from microdelta_firmware.model.rules.normalised import LayerStep


@dataclass(frozen=True)
class Coarse:
    energy: Expr  # the sum of u * u
    bound: Value  # no |u| is more
    bias_gain: Value  # the bias moves by d times this, which is within +-2^21
    pairs: list[Expr] = field(default_factory=list)  # the words, if their loop was written out


def coarsen(core: Core, dense: Dense, step: LayerStep, to: View, unroll: int) -> Coarse:
    """Store u = (x + half) >> by, as words of u[i] + u[i + 1] * 65536."""
    k, x, by = dense.k, dense.x, step.coarse
    half, energy, out = (1 << by) >> 1, k.let(0), k.cursor(to)
    bits = k.let(0)  # all those set in any u, which counts if none is negative
    pairs: list[Expr] = []

    def store(index: int, value: Expr) -> None:
        out[index] = pair = k.let(value)
        pairs.append(pair)
        if not x.low:
            bits.set(bits | pair)

    def turn(words: View, index: int) -> None:
        core.coarsen_pair(dense, words.skip(index), by, functools.partial(store, index), energy)

    if x.count > 1:
        in_steps(k, x.words, x.count // 2, unroll, turn, out.advance)
    if x.count % 2:
        last = k.let((x[x.count - 1] + half) >> by)
        store(0, last)
        energy.add(last * last)
    if x.low:
        return Coarse(energy, (max(x.high, -x.low) >> by) + 1, step.bias_gain, pairs)
    return Coarse(energy, k.let((bits | (bits >> 16)) & 0xFF), step.bias_gain, pairs)
