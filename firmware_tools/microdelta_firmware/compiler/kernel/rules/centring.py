"""The direction of a classifier's step, and the running means that it is measured from."""

from collections.abc import Callable

from microdelta_firmware.compiler.ir import Expr, Value, View
from microdelta_firmware.compiler.kernel.arithmetic import divide, rescale, within
from microdelta_firmware.compiler.kernel.rules.coarse import Coarse
from microdelta_firmware.compiler.kernel.rules.stages import Stage, Stages
from microdelta_firmware.model.rules import centring as rule
from microdelta_firmware.model.rules.centring import FINE_BITS, FINE_HALF, RATE_BITS, RATE_HALF
from microdelta_firmware.model.rules.normalised import BIAS_GAIN_LIMIT, LayerStep, bias_fraction

# Describes the work for one input: from x - mean, and the places of its mean and of its axis.
Column = Callable[[Expr, View, View], None]


class Centring:
    def __init__(self, stages: Stages) -> None:
        self._stages, self._k, state = stages, stages.k, stages.layers.state
        self._axis, self._length = state("axis"), state("length")
        self._means = [state(f"mean{index}") for index in stages.layers.network.learners]
        self._steps = stages.gradient.normalised.layers
        self._along = self._k.function(self._describe_along, separate=True)

    def follow(self) -> None:
        """Move the means and the axis towards the sample that has just passed forward."""
        k = self._k

        def move_mean(apart: Expr, mean: View, _: View) -> None:
            mean[0] = mean[0] + ((apart * rule.MEAN_RATE + RATE_HALF) >> RATE_BITS)

        def move_axis(apart: Expr, _: View, axis: View) -> None:
            change = ((apart * sign - axis[0]) * rule.AXIS_RATE + RATE_HALF) >> RATE_BITS
            axis[0] = moved = k.let(axis[0] + change)
            length.add((moved * moved) >> rule.LENGTH_BITS)

        for place in range(len(self._means)):
            self._each_input(place, move_mean)
        sign, length = k.select(self._along() < 0, -1, 1), k.let(0)
        self._each_input(0, move_axis)
        least = rule.INPUT_LENGTH * self._stages.all[0].layer.inputs
        self._length[0] = length + (length >> rule.LENGTH_BITS) + least

    def direction(self, stage: Stage, step: LayerStep) -> Coarse:
        k, place = self._k, self._stages.all.index(stage)
        part = None if place else self._part()
        energy, at_mean, first = k.let(0), k.let(0), k.let(0)
        out = k.cursor(stage.update.pairs)

        def find(apart: Expr, mean: View, axis: View) -> Expr:
            if part is not None:
                apart = apart - ((part * axis[0]) >> rule.PART_BITS)
            whole = k.let((apart + FINE_HALF) >> FINE_BITS)
            u = within(k, whole, rule.U_LIMIT)
            energy.add(u * whole)
            at_mean.add(u * mean[0])
            return u

        def even(apart: Expr, mean: View, axis: View) -> None:
            first.set(find(apart, mean, axis))

        def odd(apart: Expr, mean: View, axis: View) -> None:
            out[0] = first + (find(apart, mean, axis) << 16)
            out.advance()

        self._each_pair(place, even, odd)
        if stage.layer.inputs % 2:
            out[0] = first
        shift = FINE_BITS + stage.layer.dropped_bits - bias_fraction(stage.layer) - step.coarse
        reach = BIAS_GAIN_LIMIT >> max(-shift, 0)
        made_up = rescale(k, at_mean, max(shift, 0), -reach, reach) << max(-shift, 0)
        return Coarse(energy, k.let(step.bias_gain - made_up), rule.U_BITS)

    def _part(self) -> Expr:
        k, along, length = self._k, self._along(), self._length[0]
        size = k.minimum(k.absolute(along) >> rule.PART_LIMIT_BITS, length + (length - 1))
        part = divide(k, size, length, rule.PART_BITS + rule.PART_LIMIT_BITS - 1)
        return k.select(along < 0, -part, part)

    def _describe_along(self) -> Value:
        total = self._k.let(0)
        self._each_input(0, lambda apart, _, axis: total.add((apart >> FINE_BITS) * axis[0]))
        return total

    def _each_input(self, place: int, describe: Column) -> None:
        self._each_pair(place, describe, describe)

    def _each_pair(self, place: int, even: Column, odd: Column) -> None:
        k, x, coarse = self._k, self._stages.all[place].dense.x, self._steps[place].coarse
        mean, axis = k.cursor(self._means[place]), k.cursor(self._axis)

        def column(describe: Column, word: View, half: int) -> None:
            fine = (x.in_word(word, half) << FINE_BITS) >> coarse
            describe(k.let(fine - mean[half]), mean.skip(half), axis.skip(half))

        if x.count > 1:
            with k.along(x.words, x.count // 2) as word:
                column(even, word, 0)
                column(odd, word, 1)
                mean.advance(2)
                k.pin(word, mean)
                if not place:
                    axis.advance(2)
                    k.pin(axis)
        if x.count % 2:
            column(even, x.words.skip(x.count // 2), 0)
