"""How strange a row is, and the alarm."""

import functools

from microdelta_firmware.compiler.ir import I16, I32, Expr, Value, Variable, View
from microdelta_firmware.compiler.kernel.heads.base import HeadKernel
from microdelta_firmware.compiler.kernel.held import held
from microdelta_firmware.compiler.kernel.layers import Layers
from microdelta_firmware.compiler.kernel.logarithms import exp2, log2
from microdelta_firmware.compiler.kernel.request import Operations, Request
from microdelta_firmware.model.features.base import LOG_BITS
from microdelta_firmware.model.heads import one_class as head
from microdelta_firmware.model.heads.one_class import OneClass
from microdelta_firmware.model.tables import ONE, ONE_BITS
from udelta import ops

NO_BOUND = 1 << head.SQUARES_BITS


class OneClassKernel(HeadKernel):
    """`row` is what the prototypes are compared with. `take_row()` fills it from the input."""

    def __init__(self, layers: Layers) -> None:
        super().__init__(layers)
        k, network = self.k, layers.network
        assert isinstance(network.head, OneClass)
        self.constants = network.head
        self.held = held(layers, network.head.state(network.layers))
        self.row = k.scratch(I16, self.constants.stride)
        self._score = k.scratch(I32, 1)
        self._steadied = k.scratch(I32, 1)  # see the reference
        self.take_row = k.function(self._take_row)
        self.log2 = k.function(functools.partial(log2, k), 1)
        self._squares = k.function(self._describe_squares, 2, separate=True)

    def operations(self) -> Operations:
        return {
            ops.SCORE: lambda _: self._score[0],
            ops.FAMILIAR: lambda _: self.k.select(self._score[0] > ONE, 0, 1),
            ops.WAITING: lambda _: self.count("waiting"),
            ops.UNUSUAL: self._unusual,
            ops.RESTART: lambda _: self.forget_stream(),
        }

    def forget_stream(self) -> None:
        self._steadied[0] = 0

    def aim(self, row: Expr, label: Expr, off: int, on: int) -> Expr:
        raise NotImplementedError("a one-class model learns by no gradient")

    def count(self, name: str) -> Expr:
        return self.held[name][0]

    def centre(self, index: Value) -> View:
        return self.k.cursor(self.held["centres"], index * self.constants.stride)

    def distance(self, index: Value, bound: Value = NO_BOUND) -> Variable:
        """From `row` to a prototype. It is exact only if the sum of squares is under `bound`."""
        return self.k.let(self.log2(self._squares(index, bound)) + self.count("level"))

    def slack(self, index: Value) -> Variable:
        excess = self.held["radii"][index] - self.count("typical") - head.TOLERANCE
        return self.k.clip(excess, 0, head.MOST_SLACK)

    def _take_row(self) -> None:
        layers = self.layers
        if layers.dense:
            layers.forward()
        with self.k.each(self.constants.outputs) as column:
            if layers.dense:
                self.row[column] = layers.activations.activate(self.last, layers.sums[column])
            else:
                self.row[column] = layers.x[column]

    def _term(self, difference: Expr, gain: Expr) -> Variable:
        k = self.k
        term = k.let((k.absolute(difference) * gain) >> head.GAIN_BITS)
        with k.when(term > self.constants.term_limit, seldom=True):
            term.set(self.constants.term_limit)
        return term

    def _describe_squares(self, index: Expr, bound: Expr) -> Expr:
        """It stops early, once the sum has reached `bound`. An odd row ends in a pair of zeros."""
        k, total = self.k, self.k.let(self.constants.outputs)
        centre, gains = k.cursor(self.centre(index)), k.cursor(self.held["gains"])
        with k.along(self.row, self.constants.stride // 2, 2) as row:
            for half in range(2):
                term = self._term(row[half] - centre[half], gains[half])
                total.add(term * term)
            with k.when(total >= bound):
                k.give(total)
            centre.advance(2)
            gains.advance(2)
        return total

    def _strangeness(self) -> Expr:
        k = self.k
        least = k.let(head.SQUARES_BITS * head.OCTAVE + head.MOST_SLACK)  # without the level
        with k.each(self.count("used")) as index:
            slack = self.slack(index)
            reach = k.clip(least + slack, 0, head.SQUARES_BITS * head.OCTAVE)
            bound = k.let(exp2(k, reach) + 1)  # a larger sum is no nearer than the nearest so far
            squares = self._squares(index, bound)
            with k.when(squares < bound):
                least.set(k.minimum(self.log2(squares) - slack, least))
        return least + self.count("level")

    def _infer(self) -> Value:
        k = self.k
        self.take_row()
        with k.when(self.count("waiting")):
            self._score[0] = 0
            k.give(0)
        excess = k.let(self._strangeness() - self.count("threshold"))
        if steady := self.constants.steady_bits:
            margin, mean = k.let(self.count("threshold") - self.count("typical")), self._steadied
            mean[0] = mean[0] + k.minimum(excess, head.STEADY_CAP) + margin - (mean[0] >> steady)
            steadied = k.let((mean[0] >> steady) - margin)
            shown = k.select((steadied > 0) | (excess > head.GROSS), excess, steadied)
            excess = k.maximum(steadied, shown)
        bits, reach = LOG_BITS + 1, 2 * head.OCTAVE * head.SCORE_OCTAVES
        excess = k.clip(excess, -reach, reach)
        mantissa = ((1 << bits) + (excess & ((1 << bits) - 1))) << (
            ONE_BITS + head.SCORE_OCTAVES - bits
        )
        self._score[0] = score = k.let(mantissa >> (head.SCORE_OCTAVES - (excess >> bits)))
        return k.select(score > ONE, 1, 0)

    def _unusual(self, _: Request) -> Expr:
        k = self.k
        nearest, least, worst, largest = k.let(0), k.let(NO_BOUND), k.let(0), k.let(0)
        with k.when(self.count("used").eq(0)):
            k.give(0)
        with k.each(self.count("used")) as index:
            distance = self.distance(index)
            with k.when(distance < least):
                nearest.set(index)
                least.set(distance)
        centre = self.centre(nearest)
        with k.each(self.constants.outputs) as column:
            term = self._term(self.row[column] - centre[column], self.held["gains"][column])
            with k.when(term > largest):
                worst.set(column)
                largest.set(term)
        return worst
