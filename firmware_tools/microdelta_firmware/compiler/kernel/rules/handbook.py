"""The handbook's rules, with the user's own constant c."""

from typing import NamedTuple

from microdelta_firmware.compiler.ir import I32, Expr, Program, Value, View
from microdelta_firmware.compiler.kernel.rules.backprop import Backprop
from microdelta_firmware.compiler.kernel.rules.stages import Stage, Stages, dither
from microdelta_firmware.model.rules import handbook as rule
from microdelta_firmware.model.rules.backprop import ERROR_BITS, ERROR_LIMIT, GAIN_BITS
from microdelta_firmware.model.rules.handbook import LayerChange
from udelta import ops


class _Scale(NamedTuple):
    """From a row's d and an input to a change with fraction bits, and on to whole counts."""

    k: Program
    up: Expr  # a negative shift raises d, which saturates at `limit` before
    limit: Expr
    down: Expr
    bits: int
    rounding: Expr

    @classmethod
    def of(cls, k: Program, shift: Expr, largest_x: int, limit: int, random: Expr) -> "_Scale":
        spare, bits = rule.PRODUCT_BITS - largest_x.bit_length(), rule.fraction_bits(limit)
        up, down = k.clip(-shift, 0, spare), k.clip(shift, 0, rule.PRODUCT_BITS)
        return cls(k, up, k.let(1 << (spare - up)), down, bits, k.let(dither(random, bits)))

    def factor(self, d: Expr) -> Expr:
        return self.k.let(self.k.clip(d, -self.limit, self.limit) << self.up)

    def change(self, factor: Expr, x: Value) -> Expr:
        return (factor * x) >> self.down

    def counts(self, change: Expr) -> Expr:
        return (change + self.rounding) >> self.bits


class HandbookRules:
    """`run(operation, label)` does STEP, GATHER or APPLY."""

    def __init__(self, stages: Stages, backprop: Backprop) -> None:
        self._stages, self._backprop, self._k = stages, backprop, stages.k
        cells = self._k.scratch(I32, 3)
        # The operation, and the place in GATHER's buffer, are for `_gather`.
        self._rate, self._operation, self._place = (cells.skip(index) for index in range(3))
        self._gather = self._k.function(self._describe_gather, 1, separate=True)
        self.run = self._k.function(self._run, 2, separate=True)

    def set_rate(self, number: Expr) -> None:
        self._rate[0] = number & ((1 << rule.RATE_WIDTH) - 1)

    def _run(self, operation: Expr, label: Expr) -> None:
        k, constants = self._k, self._stages.gradient.handbook
        self._operation[0] = operation
        rate, octaves, random = k.let(0), k.let(0), k.let(0)
        with k.when(operation.ne(ops.APPLY)):  # which is a step of no size, but for the buffer
            self._stages.layers.forward()
            self._backprop.find(constants.loss, label)
            rate.set(k.select(self._rate[0], self._rate[0], constants.rate))
            with k.loop(rate < 1 << (rule.RATE_WIDTH - 1)):
                rate.add(rate)
                octaves.add(1)
        with k.when(operation.ne(ops.GATHER)):
            random.set(self._stages.next_random(multiplier=1))
        start = 0
        for stage, step in zip(self._stages.all, constants.layers, strict=True):
            gain = (rate >> (rule.RATE_WIDTH - GAIN_BITS)) * step.gain
            self._layer(stage, step, start, k.let(gain >> GAIN_BITS), octaves, random)
            start += stage.layer.rows * (stage.layer.inputs + 1)

    def _layer(
        self, stage: Stage, step: LayerChange, start: int, gain: Expr, octaves: Expr, random: Expr
    ) -> None:
        k, layer, x, operation = self._k, stage.layer, stage.dense.x, self._operation[0]
        largest = max(x.high, -x.low)
        weights = _Scale.of(k, octaves + step.shift, largest, layer.weight_limit, random)
        bias = _Scale.of(k, octaves + step.bias_shift, step.bias_input, layer.bias_limit, random)
        most_down = rule.PRODUCT_BITS - weights.bits  # so that one shift can do for two
        with k.each(stage.rows) as row:
            d = k.let((stage.errors[row] * gain + ERROR_LIMIT // 2) >> ERROR_BITS)
            with k.when(d.ne(0) | operation.eq(ops.APPLY)):
                factor = weights.factor(d)
                bias_change = k.let(bias.change(bias.factor(d), step.bias_input))
                done = k.let(0)
                if k.wraps:
                    with k.when(operation.eq(ops.STEP) & (weights.down <= most_down)):
                        done.set(
                            self._by_pairs(stage, row, weights, factor, bias.counts(bias_change))
                        )
                with k.when(done.eq(0), seldom=True):
                    self._place[0] = row * (layer.inputs + 1) + start
                    self._each_weight(stage, row, weights, factor)
                    stage.update.move_bias(row, bias.counts(self._gather(bias_change)))
                    with k.when(operation.ne(ops.GATHER)):
                        stage.update.renew(row)

    def _by_pairs(
        self, stage: Stage, row: Expr, scale: _Scale, factor: Expr, bias_change: Expr
    ) -> Expr:
        """The usual step, if the row has room for it. Gives whether it had."""
        k, x, update = self._k, stage.dense.x, stage.update
        shift = k.let(scale.down + scale.bits)
        room = k.let(update.room[row] - ((k.absolute(factor) * max(x.high, -x.low)) >> shift) - 1)
        with k.when(room >= 0):
            update.room[row] = room
            update.move_bias(row, bias_change)
            rounding = k.let((scale.rounding << scale.down) + factor * x.base)
            k.pin(rounding)

            def change(word: View) -> Expr:
                first, second = ((factor * x.stored(word, at) + rounding) >> shift for at in (0, 1))
                return first + (second << 16)

            if x.count % 2:  # the padding's weight stays 0
                x[x.count] = 0
            update.add_pairs(row, x.words, change, self._stages.layers.core.update_unroll)
        return room >= 0

    def _each_weight(self, stage: Stage, row: Expr, scale: _Scale, factor: Expr) -> None:
        k, dense, layer = self._k, stage.dense, stage.layer
        weights = k.cursor(dense.weights, row * dense.columns)
        with k.each(layer.inputs) as column:
            change = self._gather(scale.change(factor, dense.x[column]))
            moved = weights[column] - layer.weight_offset + scale.counts(change)
            weights[column] = (
                k.clip(moved, -layer.weight_limit, layer.weight_limit) + layer.weight_offset
            )

    def _describe_gather(self, change: Expr) -> Value:
        """Add to the buffer's next number, if there is one. Gives the change to be made now."""
        k = self._k
        with k.when(self._operation[0].eq(ops.STEP)):
            k.give(change)
        gathered = k.cursor(k.data(I32), self._place[0])
        self._place[0] = self._place[0] + 1
        total = k.clip(change + gathered[0], -rule.CHANGE_LIMIT, rule.CHANGE_LIMIT)
        gathered[0] = kept = k.select(self._operation[0].eq(ops.GATHER), total, 0)
        return total - kept
