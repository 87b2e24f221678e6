"""Each unit's error: at the output, then carried back."""

from microdelta_firmware.ir import I16, U8, Expr, Variable
from microdelta_firmware.kernel.arithmetic import divide, rescale
from microdelta_firmware.kernel.learning.stages import Stage, Stages
from microdelta_firmware.learning import ERROR_BITS, ERROR_LIMIT, back_bits, slope_shift
from microdelta_firmware.network import HARD, SMOOTH, Layer
from microdelta_firmware.state import WEIGHT_OFFSET
from microdelta_firmware.tables import ONE, ONE_BITS


class Errors:
    """`find(label, plain)` fills every stage's errors for the present input."""

    def __init__(self, stages: Stages) -> None:
        self._stages, self._layers, self._k = stages, stages.layers, stages.k
        self.wanted = self._k.scratch(I16, len(self._layers.network.targets or ()))
        self.find = self._k.function(self._find, 2)

    def _find(self, label: Expr, plain: Expr) -> None:
        stages = self._stages.all
        self._layers.forward()
        if stages[-1].layer.activation == "softmax":
            self._softmax(stages[-1], label, plain)
        else:
            self._differences(stages[-1], label, plain)
        for index in range(len(stages) - 1, 0, -1):
            self._carry_back(stages[index], stages[index - 1])

    def _softmax(self, last: Stage, label: Expr, plain: Expr) -> None:
        k, sums = self._k, self._layers.sums
        rows, top, total = k.let(last.rows), k.let(sums[0]), k.let(0)
        with k.along(sums, rows) as each:
            top.set(k.maximum(each[0], top))
        errors = k.cursor(last.errors)
        with k.along(sums, rows) as each:
            errors[0] = odds = self._layers.activations.odds(last.layer, top - each[0])
            total.add(odds)
            errors.advance()
        scale = divide(k, ONE, total, ONE_BITS)
        off = k.select(plain, 0, self._stages.learning.off)
        total.set(0)
        with k.along(last.errors, rows) as each:
            each[0] = error = k.let(off - (each[0] * scale >> ONE_BITS))
            total.add(error)
        last.errors[label] = last.errors[label] - total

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

    def _carry_back(self, stage: Stage, below: Stage) -> None:
        k, dense, shift = self._k, stage.dense, below.step.error_shift
        bits = back_bits(stage.layer.rows, self._layers.network.dropped_bits)
        rows, start = k.let(stage.rows), k.let(1 << shift >> 1)
        if stage.layer.activation != "softmax":  # whose errors add up to 0
            with k.along(stage.errors, rows) as each:
                start.add(each[0] * -(WEIGHT_OFFSET >> bits))
        with k.each(below.layer.rows) as column:
            y, total = k.let(dense.x[column]), k.let(0)
            with k.when(y > 0 if below.layer.activation == "relu" else 1):
                weights = k.cursor(dense.weights, column)
                total.set(start)
                with k.along(stage.errors, rows) as each:
                    weight = weights.cast(U8)[1] if bits == 8 else weights[0] >> bits
                    total.add(weight * each[0])
                    weights.advance(dense.columns)
                total.set(rescale(k, total, shift, -ERROR_LIMIT, ERROR_LIMIT))
                if below.layer.activation != "relu":
                    self._times_slope(below.layer, y, total)
            below.errors[column] = total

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
