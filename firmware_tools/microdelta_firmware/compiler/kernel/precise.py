"""The precise format in a kernel. One description serves every core: no value passes 2^30."""

from dataclasses import dataclass

import numpy as np

from microdelta_firmware.compiler.ir import I32, Expr, Program, Value, Variable, View
from microdelta_firmware.compiler.kernel.activation import Activations
from microdelta_firmware.compiler.kernel.core import Core
from microdelta_firmware.compiler.kernel.layers import Layers
from microdelta_firmware.compiler.kernel.signal import Signal
from microdelta_firmware.model import precise
from microdelta_firmware.model.layer import SMOOTH, Layer
from microdelta_firmware.model.network import Network
from microdelta_firmware.model.precise import FULL, FULL_BITS, HALF_BITS, KNOT_BITS, PreciseLayer

_LOW_HALF = (1 << HALF_BITS) - 1


class WideSignal(Signal):
    """A layer's inputs, one to a word."""

    def __init__(self, words: View, count: int, low: int, high: int) -> None:
        self.words, self.count, self.low, self.high = words, count, low, high
        self.narrow, self.base = False, 0

    def __getitem__(self, index: Value) -> Expr:
        return self.words[index]

    def __setitem__(self, index: Value, value: Value) -> None:
        self.words[index] = value


@dataclass(frozen=True)
class _Stage:
    layer: PreciseLayer
    x: WideSignal
    trained: int  # rows


class PreciseActivations(Activations):
    def __init__(self, k: Program) -> None:
        super().__init__(k)
        self._bipolar = k.function(self._describe_bipolar, 1)

    def activate(self, layer: Layer, total: Value) -> Expr:
        if layer.activation not in SMOOTH:
            return self._rescale(total, layer.shift, layer.low, layer.high)
        y = self._bipolar(self._rescale(total, layer.shift, -precise.NET_LIMIT, precise.NET_LIMIT))
        return y if layer.activation == "bipolar" else self._k.let((y + FULL) >> 1)

    def _rescale(self, total: Value, shift: int, low: int, high: int) -> Variable:
        """floor(total / 2^shift), saturated. One that goes left is first cut to just too large."""
        k = self._k
        if shift >= 0:
            return k.clip(k.let(total) >> shift, low, high)
        return k.clip(k.clip(total, low >> -shift, (high >> -shift) + 1) << -shift, low, high)

    def _describe_bipolar(self, net: Expr) -> Expr:
        k = self._k
        size = k.absolute(net)
        knots = k.cursor(k.constant(I32, precise.SPLINE), size >> KNOT_BITS)
        before, here = k.let(knots[0]), k.let(knots[1])
        slope = k.let(here - before)  # under 2^24, and the bend under 2^15
        bend = k.let((knots[2] - here - slope) >> (1 + precise.BEND_DROP))
        between = k.let((size & ((1 << KNOT_BITS) - 1)) << (FULL_BITS - KNOT_BITS))  # Q28
        slope.add(bend * (between >> HALF_BITS) >> (HALF_BITS - precise.BEND_DROP))
        y = k.let(((before + here) >> 1) + _product(k, slope, between))
        with k.when(net < 0):
            y.set(-y)
        return y


class PreciseLayers(Layers):
    def __init__(self, k: Program, network: Network, core: Core) -> None:
        self.k, self.network, self.core = k, network, core
        self.activations = PreciseActivations(k)
        self.sums = k.scratch(I32, network.layers[-1].rows)
        # The network's inputs follow the last layer's own, so the direct path needs no second loop.
        order = [*range(1, len(network.layers)), 0]
        words = {index: k.scratch(I32, network.layers[index].inputs) for index in order}
        self._stages = []
        for index, layer in enumerate(network.layers):
            assert isinstance(layer, PreciseLayer)
            x = WideSignal(words[index], layer.inputs, *network.input_range(index))
            self._stages.append(_Stage(layer, x, layer.rows))
        self.dense = self._stages  # type: ignore[assignment]  # others ask only for x and the layer
        self.forward = k.function(self._forward, separate=True)

    def _forward(self) -> Value:
        k = self.k
        for stage, after in zip(self._stages, [*self._stages[1:], None], strict=True):
            layer = stage.layer
            table = np.column_stack([layer.bias, layer.all_weights])
            weights = k.cursor(k.constant(I32, table.ravel()))
            with k.along(after.x.words if after else self.sums, layer.rows) as out:
                total = k.let(weights[0])
                with k.along(stage.x.words, table.shape[1] - 1) as x:
                    weights.advance()
                    total.add(_product(k, k.let(weights[0]), k.let(x[0])))
                    k.pin(total)  # or LLVM writes the loop out, and runs out of registers
                weights.advance()
                out[0] = self.activations.activate(layer, total) if after else total
        return 0


def _product(k: Program, a: Expr, b: Expr) -> Expr:
    """a * b >> 28 exactly, for both within +-2^28, from four products of their halves."""
    a_high, a_low = k.let(a >> HALF_BITS), k.let(a & _LOW_HALF)
    b_high, b_low = k.let(b >> HALF_BITS), k.let(b & _LOW_HALF)
    middle = k.let((a_low * b_low >> HALF_BITS) + a_low * b_high + a_high * b_low)
    return a_high * b_high + (middle >> HALF_BITS)
