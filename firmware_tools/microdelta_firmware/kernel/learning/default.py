"""The normalised step that the default rule is made of."""

from microdelta_firmware import learning as rule
from microdelta_firmware.ir import Expr
from microdelta_firmware.kernel.learning.errors import Errors
from microdelta_firmware.kernel.learning.stages import Stage, Stages, dither


class DefaultRule:
    """`step(label, pace)`: one pass forward and one update, on the present input."""

    def __init__(self, stages: Stages, errors: Errors) -> None:
        self._stages, self._errors, self._k = stages, errors, stages.k
        self.step = self._k.function(self._step, 2, separate=True)

    def _step(self, label: Expr, pace: Expr) -> None:
        self._errors.find(label, 0)
        random = self._stages.next_random()
        for stage in self._stages.all:
            gain = self._gain(stage, pace)
            self._move(stage, gain, self._k.let(dither(random, stage.step.shift)))

    def _gain(self, stage: Stage, pace: Expr) -> Expr:
        k, step = self._k, stage.step
        known = step.least_energy.bit_length() - rule.ENERGY_BITS
        energy = k.let(stage.update.coarsen() + step.least_energy >> known)
        gain = k.let(step.gain >> known)
        with k.loop(energy >= 1 << rule.ENERGY_BITS):
            energy.set(energy >> 1)
            gain.set(gain >> 1)
        return k.let(gain * (48 - energy) * pace >> rule.ENERGY_BITS + rule.PACE_BITS)

    def _move(self, stage: Stage, gain: Expr, rounding: Expr) -> None:
        k, step, dense = self._k, stage.step, stage.dense
        limit, bias_limit = step.factor_limit(dense.x.low, dense.x.high), stage.layer.bias_limit
        with k.each(stage.rows) as row:
            factor = k.let(stage.errors[row] * gain + rounding >> step.shift)
            with k.when(factor):
                factor = k.clip(factor, -limit, limit)
                bias = dense.bias[row] + factor * step.bias_gain
                dense.bias[row] = k.clip(bias, -bias_limit, bias_limit)
                stage.update.move(row, factor)
