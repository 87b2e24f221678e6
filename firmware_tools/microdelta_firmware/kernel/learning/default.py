"""The normalised step that the default rule is made of."""

import functools
from collections.abc import Callable

from microdelta_firmware import learning as rule
from microdelta_firmware.ir import Expr, Value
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
            energy, cost = stage.update.coarsen(self._stages.unroll(2))
            gain = self._gain(stage, energy, pace)
            self._move(stage, gain, cost, self._k.let(dither(random, stage.step.shift)))

    def _gain(self, stage: Stage, squares: Expr, pace: Expr) -> Expr:
        k, step = self._k, stage.step
        known = step.least_energy.bit_length() - rule.ENERGY_BITS
        energy = k.let(squares + step.least_energy >> known)
        gain = k.let(step.gain >> known)
        with k.loop(energy >= 1 << rule.ENERGY_BITS):
            energy.set(energy >> 1)
            gain.set(gain >> 1)
        return k.let(gain * (48 - energy) * pace >> rule.ENERGY_BITS + rule.PACE_BITS)

    def _move(self, stage: Stage, gain: Expr, cost: Value, rounding: Expr) -> None:
        k, stages, update = self._k, self._stages, stage.update

        def move(row: Value, how: Callable[[Value, Expr], object]) -> None:
            d = k.let(stage.errors[row] * gain + rounding >> stage.step.shift)
            with k.when(d):
                how(row, k.clip(d, *rule.factor_range(stage.layer.weight_limit)))

        unroll = stages.unroll(stage.dense.target.update_unroll)
        fast = functools.partial(update.move, cost=cost, unroll=unroll)
        stages.each_row(stage, stage.dense.trained, lambda row: move(row, fast))
        if stage.layer.rows > stage.dense.trained:
            with k.each(stage.rows, stage.dense.trained) as taught:
                move(taught, update.move_clipped)
