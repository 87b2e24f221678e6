"""The normalised step, which the default rules are made of."""

import itertools
from collections.abc import Callable

from microdelta_firmware.compiler.ir import Expr, Value
from microdelta_firmware.compiler.kernel.learning.coarse import Coarse
from microdelta_firmware.compiler.kernel.rules.backprop import Backprop
from microdelta_firmware.compiler.kernel.rules.stages import Stage, Stages, dither
from microdelta_firmware.model.rules import normalised as rule
from microdelta_firmware.model.rules.normalised import LayerStep

_SHORT_ROW, _LONG_ROW = 8, 32  # pairs of weights


class NormalisedStep:
    """`step(label, pace)`: one update, on the input that has just passed forward."""

    def __init__(
        self, stages: Stages, backprop: Backprop, direction: Callable[[Stage, LayerStep], Coarse]
    ) -> None:
        self._direction = direction
        self._stages, self._backprop, self._k = stages, backprop, stages.k
        self.step = self._k.function(self._step, 2, separate=True)

    def _step(self, label: Expr, pace: Expr) -> None:
        k, stages, constants = self._k, self._stages, self._stages.gradient.normalised
        sizes = self._backprop.find(constants.loss, label)
        random = stages.next_random()
        for stage, step, size in itertools.zip_longest(stages.all, constants.layers, sizes):
            u = self._direction(stage, step)
            gain = self._gain(step, u.energy, pace)
            slight = None
            if size is not None and stage.layer.inputs >= rule.SLIGHT_INPUTS:
                slight = k.let(size >> rule.SLIGHT_BITS)
            self._move(stage, step, gain, u, k.let(dither(random, step.shift)), slight)

    def _gain(self, step: LayerStep, squares: Expr, pace: Expr) -> Expr:
        k = self._k
        energy = k.let((squares + step.least_energy) >> step.known_octaves)
        gain = k.let(step.gain >> step.known_octaves)
        with k.loop(energy >= 1 << rule.ENERGY_BITS):
            energy.set(energy >> 1)
            gain.set(gain >> 1)
        reciprocal = rule.RECIPROCAL_LINE - energy
        return k.let((gain * reciprocal * pace) >> (rule.ENERGY_BITS + rule.PACE_BITS))

    def _move(
        self,
        stage: Stage,
        step: LayerStep,
        gain: Expr,
        u: Coarse,
        rounding: Expr,
        slight: Expr | None,
    ) -> None:
        k, stages, update, trained = self._k, self._stages, stage.update, stage.dense.trained
        # A short row is written out whole, and a long one gains most from a long turn.
        middling = _SHORT_ROW < stage.dense.x.pairs < _LONG_ROW
        unroll = stages.unroll(stages.layers.core.update_unroll >> middling)

        def move(row: Value, fast: bool = True) -> None:
            error = k.let(stage.errors[row])
            with k.when(1 if slight is None else (error + slight).outside(slight + slight)):
                d = k.let((error * gain + rounding) >> step.shift)
                with k.when(d):
                    d = k.clip(d, *rule.factor_range(stage.layer.weight_limit))
                    if fast:
                        update.move(row, d, u, unroll)
                    else:
                        update.move_slowly(row, d, u)

        stages.each_row(stage, trained, move)
        if stage.layer.rows > trained:
            with k.each(stage.rows, trained) as taught:
                move(taught, fast=False)
