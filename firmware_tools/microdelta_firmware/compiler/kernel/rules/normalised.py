"""The normalised step, which the default rules are made of."""

import itertools
from collections.abc import Callable
from typing import NamedTuple

from microdelta_firmware.compiler.ir import Expr, Value
from microdelta_firmware.compiler.kernel.rules.backprop import Backprop
from microdelta_firmware.compiler.kernel.rules.coarse import Coarse
from microdelta_firmware.compiler.kernel.rules.stages import Stage, Stages, dither
from microdelta_firmware.model.rules import normalised as rule
from microdelta_firmware.model.rules.normalised import LayerStep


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
            gain, bound = self._gain(step, u, pace)
            if most := rule.most_gain(stages.layers.network, stage.layer, step):
                gain = k.minimum(gain, (most * pace) >> rule.PACE_BITS)
            slight = None
            if size is not None and stage.layer.inputs >= rule.SLIGHT_INPUTS:
                slight = k.let(size >> rule.SLIGHT_BITS)
            rounding = k.let(dither(random, step.shift))
            row = _Row(stage, step, gain, rounding, slight, bound, u.bias_gain)
            with k.each(stage.rows) as index:
                row.move(index)

    def _gain(self, step: LayerStep, u: Coarse, pace: Expr) -> tuple[Expr, Expr]:
        """What multiplies an error; and a bound on |u|, as a power of two."""
        k = self._k
        energy = k.let((u.energy + step.least_energy) >> step.known_octaves)
        octaves = k.let(step.known_octaves)
        with k.loop(energy >= 1 << rule.ENERGY_BITS):
            energy.set(energy >> 1)
            octaves.add(1)
        gain = (step.gain >> octaves) * (rule.RECIPROCAL_LINE - energy) * pace
        root_bits = (octaves + (rule.ENERGY_BITS + 1)) >> 1  # no u * u is more than the energy
        return k.let(gain >> (rule.ENERGY_BITS + rule.PACE_BITS)), k.minimum(root_bits, u.bits)


class _Row(NamedTuple):
    """What is the same for every row of a layer in one step."""

    stage: Stage
    step: LayerStep
    gain: Expr
    rounding: Expr
    slight: Expr | None  # errors up to this size are passed over
    bound_bits: Expr
    bias_gain: Value

    def move(self, row: Value) -> None:
        layer, k, slight = self.stage.layer, self.stage.dense.k, self.slight
        error = k.let(self.stage.errors[row])
        with k.when(1 if slight is None else (error + slight).outside(slight + slight)):
            d = k.let((error * self.gain + self.rounding) >> self.step.shift)
            with k.when(d):
                d = k.clip(d, *rule.factor_range(layer.weight_limit))
                fraction = rule.bias_fraction(layer)
                update = self.stage.update
                update.move_bias(row, (d * self.bias_gain + (1 << fraction) // 2) >> fraction)
                update.move(row, d, k.absolute(d) << self.bound_bits)
