"""The handbook's rules, with the user's own constant c."""

from microdelta_firmware import learning as rule
from microdelta_firmware.ir import I32, Expr, Value
from microdelta_firmware.kernel.learning.errors import Errors
from microdelta_firmware.kernel.learning.stages import Stage, Stages, dither
from microdelta_firmware.network import Network
from microdelta_firmware.state import WEIGHT_OFFSET
from udelta import ops


def gather_bytes(network: Network) -> int:
    """GATHER's buffer has an int32 for each weight of a row and then its bias, row after row."""
    return sum(4 * layer.rows * (layer.inputs + 1) for layer in network.layers if layer.learns)


class PlainRules:
    """`run(operation, label)` does STEP, GATHER or APPLY."""

    def __init__(self, stages: Stages, errors: Errors) -> None:
        self._stages, self._errors, self._k = stages, errors, stages.k
        cells = self._k.scratch(I32, 3)
        # The operation, and the place in GATHER's buffer, are for `_counts`.
        self._rate, self._operation, self._place = (cells.skip(index) for index in range(3))
        self._counts = self._k.function(self._describe_counts, 3, separate=True)
        self.run = self._k.function(self._run, 2, separate=True)

    def set_rate(self, number: Expr) -> None:
        self._rate[0] = number & (1 << rule.RATE_WIDTH) - 1

    def _run(self, operation: Expr, label: Expr) -> None:
        k = self._k
        self._operation[0] = operation
        rate, octaves, random = k.let(0), k.let(0), k.let(0)
        with k.when(operation.ne(ops.APPLY)):  # which is a step of no size, but for the buffer
            self._errors.find(label, 1)
            rate.set(k.select(self._rate[0], self._rate[0], self._stages.learning.rate))
            with k.loop(rate < 1 << rule.RATE_WIDTH - 1):
                rate.add(rate)
                octaves.add(1)
        with k.when(operation.ne(ops.GATHER)):
            random.set(self._stages.next_random())
        start = 0
        for stage in self._stages.all:
            gain = (rate >> rule.RATE_WIDTH - rule.GAIN_BITS) * stage.step.plain_gain
            self._layer(stage, start, k.let(gain >> rule.GAIN_BITS), octaves, random)
            start += stage.layer.rows * (stage.layer.inputs + 1)

    def _layer(self, stage: Stage, start: int, gain: Expr, octaves: Expr, random: Expr) -> None:
        k, step, layer, dense = self._k, stage.step, stage.layer, stage.dense

        def moved(value: Expr, product: Expr, shift: int, limit: int) -> Expr:
            bits = rule.fraction_bits(limit)
            change = self._counts(product, octaves + shift, dither(random, bits))
            return k.clip(value + (change >> bits), -limit, limit)

        with k.each(stage.rows) as row:
            d = k.let(stage.errors[row] * gain + rule.ERROR_LIMIT // 2 >> rule.ERROR_BITS)
            with k.when(d.ne(0) | self._operation[0].eq(ops.APPLY)):
                self._place[0] = row * (layer.inputs + 1) + start
                weights = k.cursor(dense.weights, row * dense.columns)
                with k.each(layer.inputs) as column:
                    old, product = weights[column] - WEIGHT_OFFSET, d * dense.x[column]
                    new = moved(old, product, step.plain_shift, layer.weight_limit)
                    weights[column] = new + WEIGHT_OFFSET
                product = d * step.bias_input
                dense.bias[row] = moved(dense.bias[row], product, step.bias_shift, layer.bias_limit)
                with k.when(self._operation[0].ne(ops.GATHER)):
                    stage.update.move_clipped(row, 0)

    def _describe_counts(self, product: Expr, shift: Expr, rounding: Expr) -> Value:
        """The change to make now to the next weight or bias, with fraction bits and dither."""
        k, gathered = self._k, self._k.data(I32)
        down, up = (k.clip(each, 0, rule.CHANGE_BITS) for each in (shift, -shift))
        limit = k.let(rule.CHANGE_LIMIT >> up)
        change = k.let(k.clip(product >> down, -limit, limit) << up)
        with k.when(self._operation[0].ne(ops.STEP)):
            place = k.let(self._place[0])
            self._place[0] = place + 1
            change.set(k.clip(change + gathered[place], -rule.CHANGE_LIMIT, rule.CHANGE_LIMIT))
            with k.when(self._operation[0].eq(ops.GATHER)):
                gathered[place] = change
                k.give(0)
            gathered[place] = 0
        return change + rounding
