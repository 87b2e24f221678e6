"""Each unit's error: at the output, then carried back."""

import functools
import itertools
from collections.abc import Callable

from microdelta_firmware.compiler.ir import U8, Expr, Value
from microdelta_firmware.compiler.kernel.heads.base import HeadKernel
from microdelta_firmware.compiler.kernel.loops import in_steps
from microdelta_firmware.compiler.kernel.rules.losses import output_errors
from microdelta_firmware.compiler.kernel.rules.slopes import through_relu, times_slope
from microdelta_firmware.compiler.kernel.rules.stages import Stage, Stages
from microdelta_firmware.model.rules.backprop import ERROR_LIMIT, back_bits, error_spread
from microdelta_firmware.model.rules.losses import Loss

_HELD_ERRORS = 16  # so many are loaded once, for all columns
_UNROLL = 8


class Backprop:
    def __init__(self, stages: Stages, head: HeadKernel) -> None:
        self._stages, self._head, self._k = stages, head, stages.k
        pairs = zip(itertools.pairwise(stages.all), stages.gradient.error_shifts, strict=True)
        self._carriers = [
            self._k.function(functools.partial(self._carry_back, stage, below, shift))
            for (below, stage), shift in pairs
        ]

    def find(self, loss: Loss, label: Expr) -> list[Expr]:
        """After a pass forward, fill every stage's errors. Gives each hidden one's sizes, ORed."""
        output_errors(loss, self._stages, self._head, label)
        return [carry_back() for carry_back in reversed(self._carriers)][::-1]

    def _carry_back(self, stage: Stage, below: Stage, shift: int) -> Expr:
        k, relu = self._k, below.layer.activation == "relu"
        bits = back_bits(stage.layer)
        fits = error_spread(stage.layer) * ((stage.layer.weight_limit >> bits) + 1) <= 1 << shift
        column_sum = self._column_sums(stage, bits, (1 << shift) // 2)
        sizes, idle = k.let(0), k.let(self._stages.waking[0] * (below.layer.low - 1))

        def find(column: Value) -> None:
            y, error = k.let(stage.dense.x[column]), k.let(0)
            with k.when(y > idle if relu else 1):
                error.set(column_sum(column) >> shift)
                if not fits:
                    error.set(k.clip(error, -ERROR_LIMIT, ERROR_LIMIT))
                if relu:
                    through_relu(k, below.layer, y, error)
                else:
                    times_slope(k, below.layer, y, error)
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
                start.add(each[0] * -(stage.layer.weight_offset >> bits))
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
