"""The handbook's rules, with the user's own constant c."""

from collections.abc import Callable

from microdelta_firmware.compiler.ir import I32, Expr, Value
from microdelta_firmware.compiler.kernel.rules.backprop import Backprop
from microdelta_firmware.compiler.kernel.rules.stages import Stage, Stages, dither
from microdelta_firmware.model.rules import handbook as rule
from microdelta_firmware.model.rules.backprop import ERROR_BITS, ERROR_LIMIT, GAIN_BITS
from microdelta_firmware.model.rules.handbook import LayerChange
from udelta import ops


class HandbookRules:
    """`run(operation, label)` does STEP, GATHER or APPLY."""

    def __init__(self, stages: Stages, backprop: Backprop) -> None:
        self._stages, self._backprop, self._k = stages, backprop, stages.k
        cells = self._k.scratch(I32, 3)
        # The operation, and the place in GATHER's buffer, are for `_gather`.
        self._rate, self._operation, self._place = (cells.skip(index) for index in range(3))
        self._raised = self._k.function(self._describe_raised, 3, separate=True)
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
        k, layer, dense = self._k, stage.layer, stage.dense
        operation = self._operation[0]

        def mover(d: Expr, largest_x: int, shift: int, limit: int) -> Callable[[Expr, Value], Expr]:
            """Gives what describes the new value of a weight or a bias, from the old one and x."""
            bits = rule.fraction_bits(limit)
            factor = self._raised(d, octaves + shift, rule.PRODUCT_BITS - largest_x.bit_length())
            down = k.clip(octaves + shift, 0, rule.PRODUCT_BITS)

            def moved(old: Expr, x: Value) -> Expr:
                change = k.let(factor * x >> down)
                with k.when(operation.ne(ops.STEP), seldom=True):
                    change.set(self._gather(change))
                return k.clip(old + ((change + dither(random, bits)) >> bits), -limit, limit)

            return moved

        with k.each(stage.rows) as row:
            d = k.let((stage.errors[row] * gain + ERROR_LIMIT // 2) >> ERROR_BITS)
            with k.when(d.ne(0) | operation.eq(ops.APPLY)):
                self._place[0] = row * (layer.inputs + 1) + start
                weights = k.cursor(dense.weights, row * dense.columns)
                largest = max(dense.x.high, -dense.x.low)
                moved = mover(d, largest, step.shift, layer.weight_limit)
                with k.each(layer.inputs) as column:
                    new = moved(weights[column] - layer.weight_offset, dense.x[column])
                    weights[column] = new + layer.weight_offset
                moved = mover(d, step.bias_input, step.bias_shift, layer.bias_limit)
                dense.bias[row] = moved(dense.bias[row], step.bias_input)
                with k.when(operation.ne(ops.GATHER)):
                    stage.update.move_clipped(row, 0)

    def _describe_raised(self, d: Expr, shift: Expr, spare: Expr) -> Value:
        """d << -shift for a negative shift, saturated at +-2^spare."""
        k = self._k
        up = k.clip(-shift, 0, spare)
        limit = k.let(1 << (spare - up))
        return k.clip(d, -limit, limit) << up

    def _describe_gather(self, change: Expr) -> Value:
        """Add to the buffer's next number. Gives the change that is to be made now."""
        k = self._k
        gathered = k.cursor(k.data(I32), self._place[0])
        self._place[0] = self._place[0] + 1
        total = k.clip(change + gathered[0], -rule.CHANGE_LIMIT, rule.CHANGE_LIMIT)
        gathered[0] = kept = k.select(self._operation[0].eq(ops.GATHER), total, 0)
        return total - kept
