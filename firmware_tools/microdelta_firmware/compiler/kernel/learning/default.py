"""The normalised step that the default rule is made of."""

import itertools

from microdelta_firmware.compiler.ir import Expr, Value
from microdelta_firmware.compiler.kernel.learning.coarse import Coarse
from microdelta_firmware.compiler.kernel.learning.errors import Errors
from microdelta_firmware.compiler.kernel.learning.stages import Stage, Stages, dither
from microdelta_firmware.model import learning as rule


class DefaultRule:
    """`step(label, pace)`: one pass forward and one update, on the present input.

    With a pace of 0 it stops at the errors, as the plain rules want them.
    """

    def __init__(self, stages: Stages, errors: Errors) -> None:
        self._stages, self._errors, self._k = stages, errors, stages.k
        self.step = self._k.function(self._step, 2, separate=True)

    def _step(self, label: Expr, pace: Expr) -> None:
        plain = self._k.let(pace.eq(0))
        sizes = self._errors.find(label, plain)
        with self._k.when(plain, seldom=True):
            self._k.give()
        random = self._stages.next_random()
        for stage, size in itertools.zip_longest(self._stages.all, sizes):
            u = stage.update.coarsen(self._stages.unroll(2))
            gain = self._gain(stage, u.energy, pace)
            slight = None
            if size is not None and stage.layer.inputs >= rule.SLIGHT_INPUTS:
                slight = self._k.let(size >> rule.SLIGHT_BITS)
            self._move(stage, gain, u, self._k.let(dither(random, stage.step.shift)), slight)

    def _gain(self, stage: Stage, squares: Expr, pace: Expr) -> Expr:
        k, step = self._k, stage.step
        known = step.least_energy.bit_length() - rule.ENERGY_BITS
        energy = k.let(squares + step.least_energy >> known)
        gain = k.let(step.gain >> known)
        with k.loop(energy >= 1 << rule.ENERGY_BITS):
            energy.set(energy >> 1)
            gain.set(gain >> 1)
        return k.let(gain * (48 - energy) * pace >> rule.ENERGY_BITS + rule.PACE_BITS)

    def _move(
        self, stage: Stage, gain: Expr, u: Coarse, rounding: Expr, slight: Expr | None
    ) -> None:
        k, stages, update, trained = self._k, self._stages, stage.update, stage.dense.trained
        # A short row is written out whole, and a long one gains most from a long turn.
        middling = 8 < stage.dense.x.pairs < 32
        unroll = stages.unroll(stages.layers.core.update_unroll >> middling)

        def move(row: Value, fast: bool = True) -> None:
            error = k.let(stage.errors[row])
            with k.when(1 if slight is None else (error + slight).outside(slight + slight)):
                d = k.let(error * gain + rounding >> stage.step.shift)
                with k.when(d):
                    d = k.clip(d, *rule.factor_range(stage.layer.weight_limit))
                    if fast:
                        update.move(row, d, u, unroll)
                    else:
                        update.move_clipped(row, d)

        stages.each_row(stage, trained, move)
        if stage.layer.rows > trained:
            with k.each(stage.rows, trained) as taught:
                move(taught, fast=False)
