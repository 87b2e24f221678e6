"""Each unit's error: at the output, then carried back."""

import itertools
from collections.abc import Callable

from microdelta_firmware.compiler.ir import I16, U8, Expr, Value, Variable
from microdelta_firmware.compiler.kernel.arithmetic import rescale
from microdelta_firmware.compiler.kernel.learning.stages import Stage, Stages
from microdelta_firmware.compiler.kernel.loops import in_steps
from microdelta_firmware.model.learning import (
    ERROR_BITS,
    ERROR_LIMIT,
    WAKING_BITS,
    back_bits,
    error_spread,
    slope_shift,
)
from microdelta_firmware.model.network import HARD, SMOOTH, Layer
from microdelta_firmware.model.state import WEIGHT_OFFSET
from microdelta_firmware.model.tables import ONE, ONE_BITS

_HELD_ERRORS = 16  # so many are loaded once, for all columns
_UNROLL = 8


class Errors:
    def __init__(self, stages: Stages) -> None:
        self._stages, self._layers, self._k = stages, stages.layers, stages.k
        self.wanted = self._k.scratch(I16, len(self._layers.network.targets or ()))

    def find(self, label: Expr, plain: Expr) -> list[Expr]:
        """Fill every stage's errors. Gives, for each hidden one, its errors' sizes ORed."""
        stages = self._stages.all
        self._layers.forward()
        if stages[-1].layer.activation == "softmax":
            self._softmax(stages[-1], label, plain)
        else:
            self._differences(stages[-1], label, plain)
        return [self._carry_back(*pair) for pair in itertools.pairwise(reversed(stages))][::-1]

    def _softmax(self, last: Stage, label: Expr, plain: Expr) -> None:
        k, sums, errors = self._k, self._layers.sums, last.errors
        rows = last.rows if isinstance(last.rows, int) else k.let(last.rows)
        top, total, excess = k.let(sums[0]), k.let(0), k.let(0)

        def find_odds(row: Value) -> None:
            errors[row] = odds = self._layers.activations.odds(last.layer, top - sums[row])
            total.add(odds)

        def find_error(row: Value) -> None:
            errors[row] = error = k.let(off - (errors[row] * scale >> ONE_BITS))
            excess.add(error)

        self._stages.each_row(last, rows, lambda row: top.set(k.maximum(sums[row], top)))
        self._stages.each_row(last, rows, find_odds)
        scale, off = self._reciprocal(total), k.select(plain, 0, self._stages.learning.off)
        self._stages.each_row(last, rows, find_error)
        errors[label] = errors[label] - excess

    def _reciprocal(self, total: Expr) -> Expr:
        k = self._k
        rest, octaves = k.let(total), k.let(0)
        with k.loop(rest >= 2 * ONE):
            rest.set(rest >> 1)
            octaves.add(1)
        guess = k.let((3 * ONE - rest) * 15 >> 5)
        guess.set(guess * (2 * ONE - 1 - (rest * guess >> ONE_BITS)) >> ONE_BITS)
        return k.let(guess >> octaves)

    def _differences(self, last: Stage, label: Expr, plain: Expr) -> None:
        k, layers, learning = self._k, self._layers, self._stages.learning
        limit = k.select(plain, ERROR_LIMIT, learning.error_limit)
        with k.each(last.rows) as row:
            total = k.let(layers.sums[row])
            if learning.lms:
                y: Expr = rescale(k, total, learning.net_shift, -ERROR_LIMIT, ERROR_LIMIT)
            else:
                y = layers.activations.activate(last.layer, total)
            if layers.network.classes:
                wanted: Expr = k.select(row.eq(label), learning.on, learning.off)
            else:
                wanted = self.wanted[row]
            error = k.clip((wanted - y) * (1 << -last.step.error_shift), -limit, limit)
            if not learning.lms and last.layer.activation != "linear":
                with k.when(plain):
                    self._times_slope(last.layer, y, error)
            last.errors[row] = error

    def _carry_back(self, stage: Stage, below: Stage) -> Expr:
        k, shift, relu = self._k, below.step.error_shift, below.layer.activation == "relu"
        bits = back_bits(stage.layer.rows, self._layers.network.dropped_bits)
        fits = error_spread(stage.layer) * ((stage.layer.weight_limit >> bits) + 1) <= 1 << shift
        column_sum = self._column_sums(stage, bits, 1 << shift >> 1)
        sizes, idle = k.let(0), k.let(self._stages.waking[0] * (below.layer.low - 1))

        def find(column: Value) -> None:
            y, error = k.let(stage.dense.x[column]), k.let(0)
            with k.when(y > idle if relu else 1):
                error.set(column_sum(column) >> shift)
                if not fits:
                    error.set(k.clip(error, -ERROR_LIMIT, ERROR_LIMIT))
                if relu:
                    self._through_relu(below.layer, y, error)
                else:
                    self._times_slope(below.layer, y, error)
                sizes.set(sizes | k.absolute(error))
            below.errors[column] = error

        self._stages.each_row(below, below.rows, find)
        return sizes

    def _column_sums(self, stage: Stage, bits: int, first: int) -> Callable[[Value], Expr]:
        """Prepares for first + errors @ (weights >> bits), and gives what describes one column."""
        k, dense, unroll = self._k, stage.dense, self._stages.unroll(_UNROLL)
        rows, start = k.let(stage.rows), k.let(first)
        if stage.layer.activation != "softmax":  # whose errors add up to 0
            with k.along(stage.errors, rows) as each:
                start.add(each[0] * -(WEIGHT_OFFSET >> bits))
        few = k.wraps and dense.trained <= _HELD_ERRORS
        held = [k.let(stage.errors[row]) for row in range(dense.trained if few else 0)]
        near = 2 * dense.columns * _UNROLL < self._stages.layers.core.reach or self._stages.tiny

        def column_sum(column: Value) -> Expr:
            weights, total = k.cursor(dense.weights, column), k.let(start)

            def add(error: Expr) -> None:
                total.add((weights.cast(U8)[1] if bits == 8 else weights[0] >> bits) * error)
                weights.advance(dense.columns)
                if not near:
                    k.pin(weights)

            for error in held:
                add(error)
            if not held:
                in_steps(
                    k, stage.errors, dense.trained, unroll, lambda e, i: add(e[i]), lambda _: None
                )
            if stage.layer.rows > dense.trained:
                with k.each(rows, dense.trained) as row:
                    add(stage.errors[row])
            return total

        return column_sum

    def _through_relu(self, layer: Layer, y: Expr, error: Variable) -> None:
        k = self._k
        with k.when((y - 1).outside(layer.high - 2) if layer.high > 1 else 1, seldom=True):
            rise = k.maximum(error, 0)
            error.set(k.select(y > 0, error - rise, rise >> WAKING_BITS))

    def _times_slope(self, layer: Layer, y: Expr, error: Variable) -> None:
        k = self._k
        if layer.activation == "relu":
            with k.when(y <= 0):
                error.set(0)
        elif layer.activation in SMOOTH:
            shift = slope_shift(layer.low, layer.high)
            slope = rescale(k, (y - layer.low) * (layer.high - y), shift, 0, ERROR_LIMIT)
            error.set(error * slope + ERROR_LIMIT // 2 >> ERROR_BITS)
        elif layer.activation in HARD:
            error.set(0)
