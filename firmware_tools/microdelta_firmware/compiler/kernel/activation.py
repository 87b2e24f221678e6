"""The activations, and how sure a classifier is."""

import functools

from microdelta_firmware.compiler.ir import U16, Expr, Program, Value, View
from microdelta_firmware.compiler.kernel.arithmetic import divide, rescale
from microdelta_firmware.model import tables
from microdelta_firmware.model.layer import HARD, SMOOTH, Layer


class Activations:
    """Each table joins the kernel's constants on first use."""

    def __init__(self, k: Program) -> None:
        self._k = k
        self._logistic = k.function(self._describe_logistic, 1)

    def activate(self, layer: Layer, total: Value) -> Expr:
        """A unit's output from its sum, for every activation but softmax."""
        k = self._k
        if layer.activation in HARD:
            return k.select(total >= 0, layer.high, layer.low)
        if layer.activation not in SMOOTH:
            return rescale(k, total, layer.shift, layer.low, layer.high)
        net = rescale(k, total, layer.shift, -tables.NET_LIMIT, tables.NET_LIMIT - 1)
        stretched = self._logistic(net) * (layer.high - layer.low) + tables.ONE // 2
        return k.let((stretched >> tables.ONE_BITS) + layer.low)

    def odds(self, layer: Layer, below_top: Expr) -> Expr:
        """Softmax before its division, Q14, for a sum that is this far under the largest."""
        k = self._k
        if layer.shift < 0:
            below_top = k.minimum(below_top, tables.GAP_LIMIT) << -layer.shift
        gap = k.minimum(below_top >> max(layer.shift, 0), tables.GAP_LIMIT)
        return k.let(self._halving[gap & (len(tables.HALVING) - 1)] >> (gap >> tables.OCTAVE_BITS))

    def confidence(self, layer: Layer, sums: View, classes: Value, top: Expr) -> Expr:
        k = self._k
        if layer.activation != "softmax":
            off, on = layer.off_on
            share = k.clip(self.activate(layer, top), off, on) - off
            return divide(k, share, on - off, tables.ONE_BITS)
        total = k.let(0)
        with k.along(sums, classes) as each:
            total.add(self.odds(layer, top - each[0]))
        return divide(k, tables.ONE, total, tables.ONE_BITS)

    def _describe_logistic(self, net: Expr) -> Expr:
        k = self._k
        table = k.constant(U16, tables.LOGISTIC)
        knots = k.cursor(table, (net + tables.NET_LIMIT) >> tables.KNOT_BITS)
        between = net & ((1 << tables.KNOT_BITS) - 1)
        return knots[0] + ((knots[1] - knots[0]) * between >> tables.KNOT_BITS)

    @functools.cached_property
    def _halving(self) -> View:
        return self._k.constant(U16, tables.HALVING)
