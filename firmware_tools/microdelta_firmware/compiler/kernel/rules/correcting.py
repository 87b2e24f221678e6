"""How a lesson changes a regression's correction."""

from microdelta_firmware.compiler.ir import I32, Expr, Value
from microdelta_firmware.compiler.kernel.arithmetic import divide, within
from microdelta_firmware.compiler.kernel.correction import times
from microdelta_firmware.compiler.kernel.heads.base import HeadKernel
from microdelta_firmware.compiler.kernel.heads.quantities import QuantitiesKernel
from microdelta_firmware.compiler.kernel.request import Operations, Request
from microdelta_firmware.compiler.kernel.rules.lessons import begin_lesson
from microdelta_firmware.compiler.kernel.rules.pacing import scoring_rate
from microdelta_firmware.model.rules import correcting as rule
from microdelta_firmware.model.rules.correcting import SHARE_BITS, WHOLE
from microdelta_firmware.model.rules.pacing import SCORED_LESSONS
from udelta import ops

_UNBELIEVED = 1 << 29  # beyond any error


class Corrector:
    """`learn()` gives the lesson's stride, and leaves what the network missed in `missed`."""

    def __init__(self, head: HeadKernel) -> None:
        assert isinstance(head, QuantitiesKernel)
        assert head.correction is not None
        self._head, self._correction, self._k = head, head.correction, head.k
        k, self._layers, self._state = head.k, head.layers, head.layers.state
        self.missed = k.scratch(I32, head.last.rows)  # in fine counts
        self.learn = k.function(self._learn, separate=True)
        self._divide = k.function(lambda a, b: divide(k, a, b, SHARE_BITS), 2, separate=True)
        self._ratio = k.function(self._describe_ratio, 4, separate=True)

    def _learn(self) -> Value:
        k, correction, state = self._k, self._correction, self._state
        self._layers.forward()
        correction.measure()
        whole, usual = rule.STRIDE * len(self._layers.network.inputs), state("usual")
        distance = k.minimum(correction.distance[0], whole)
        stride = k.minimum(self._divide(distance, whole) + rule.LEAST_STRIDE, WHOLE)
        self._keep_inputs()
        rate = scoring_rate(self._layers)
        pace, moved = k.minimum(stride * rule.LINE_STRIDES, WHOLE), k.let(rate)
        pace.set(k.maximum((pace * pace) >> SHARE_BITS, rule.LEAST_PACE))
        with k.when(state("scored")[0].eq(SCORED_LESSONS)):
            moved.set(correction.times(pace, rule.MEAN_RATE))
        energy, mean = k.let(rule.slope_energy(self._layers.network)), k.cursor(state("mean"))
        with k.along(correction.apart, correction.count) as apart:
            coarse = k.let(apart[0] >> rule.ENERGY_SHIFT)
            energy.add(coarse * coarse)
            mean[0] = mean[0] + moved * apart[0]
            mean.advance()
            k.pin(mean)  # or LLVM writes the loop out
        # The first lesson has no mean to be apart from.
        steepness = k.select(rate < WHOLE, self._divide(rule.SLOPE_RATE, energy) + 1, 0)
        believe = k.function(self._believed, 3, separate=True)
        with k.each(self._head.last.rows) as row:
            line, level = correction.line(row), state("level")
            residual = correction.to_fine(self._head.wanted[row] - self._head.own_output(row))
            error = correction.bounded(residual - correction.total(row, line))
            level[row] = correction.bounded(level[row] + correction.times(line - level[row], moved))
            believed = believe(row, error, k.minimum(rate, WHOLE // 2))
            self.missed[row] = 0
            with k.when(believed.ne(_UNBELIEVED)):
                step = k.function(self._follow, 4, separate=True)(row, believed, line, pace)
                k.function(self._tilt, 2, separate=True)(row, correction.times(step, steepness))
        usual[0] = usual[0] + ((distance - usual[0]) >> rule.USUAL_BITS)
        return stride

    def _keep_inputs(self) -> None:
        previous, mean = self._state("previous"), self._state("mean")
        with self._k.each(len(self._layers.network.inputs)) as column:
            previous[column] = self._correction.apart[column] + (mean[column] >> SHARE_BITS)

    def _believed(self, row: Expr, error: Expr, rate: Expr) -> Value:
        k, correction = self._k, self._correction
        names = ("score", "wild", "last", "wild_mean", "base")
        spread, wild, last, mean, base = map(self._state, names)
        usual, run, size = k.let(spread[row]), k.let(wild[row]), k.absolute(error)
        limit = k.let((usual * rule.CLIP_HALVES) >> 1)
        clipped = k.clip(error, -limit, limit)
        moved = usual + correction.times(k.minimum(size, limit) - usual, rate)
        spread[row] = k.clip(moved, rule.least_spread(self._layers.network), rule.SPREAD_LIMIT)
        steady = k.let(k.absolute(error - last[row]) <= k.absolute(last[row]) >> 1)
        wild[row], last[row] = 0, error
        with k.when(run < 0):
            wild[row] = run + 1
            base[row] = correction.bounded(base[row] + (clipped >> rule.SETTLING_BITS))
            k.give(_UNBELIEVED)
        tame = size << (1 + (run > 0)) <= usual * rule.WILD_HALVES
        with k.when(tame | (steady & run.eq(0))):
            k.give(clipped)
        mean[row] = correction.bounded((error >> rule.WILD_RUN_BITS) + steady * mean[row])
        wild[row] = run * steady + 1
        with k.when(wild[row].eq(rule.WILD_RUN)):
            wild[row] = -rule.SETTLING
            base[row] = correction.bounded(base[row] + mean[row])
            k.give(_UNBELIEVED)
        return k.select(run | (2 * size <= usual * rule.ABSURD_HALVES), clipped, _UNBELIEVED)

    def _follow(self, row: Expr, error: Expr, line: Expr, pace: Expr) -> Value:
        """Move all but the slopes, and give their step."""
        k, correction, times = self._k, self._correction, self._correction.times
        offset, echo, level, trust = map(self._state, ("offset", "echo", "level", "trust"))
        echoed, spread = correction.echoed(row), self._state("score")[row]
        unechoed = correction.bounded(error + echoed)
        self.missed[row] = missed = correction.bounded(
            unechoed + correction.gained(line, trust[row])
        )
        change = times(
            self._ratio(unechoed, line, spread, rule.TRUST_WEIGHT) * rule.TRUST_RATE, pace
        )
        trust[row] = k.clip(trust[row] + change, 0, rule.MOST_TRUST)
        change = self._ratio(error, offset[row], spread, rule.ECHO_WEIGHT) * rule.ECHO_RATE
        echo[row] = k.clip(echo[row] + change, 0, rule.FULL_GAIN)
        offset[row] = offset[row] + times(unechoed - offset[row], rule.OFFSET_RATE)
        change = times(times(missed - line, pace), rule.LEVEL_RATE)
        level[row] = correction.bounded(level[row] + change)
        return within(k, times(missed - line - echoed, pace), rule.STEP_LIMIT) << rule.STEP_BITS

    def _tilt(self, row: Expr, step: Expr) -> None:
        k, count = self._k, self._correction.count
        slopes = k.cursor(self._state("slopes"), row * count)
        with k.along(self._correction.apart, count) as apart:
            slopes[0] = within(k, slopes[0] + times(step, k.let(apart[0])), rule.SLOPE_LIMIT)
            slopes.advance()

    def _describe_ratio(self, error: Expr, part: Expr, spread: Expr, weight: Expr) -> Value:
        k, shift = self._k, self._k.let(0)
        miss, size = k.absolute(error), k.absolute(part)
        largest = k.let((miss | size | spread) >> rule.RATIO_BITS)
        with k.loop(largest >> shift):
            shift.add(1)
        size.set(size >> shift)
        whole = k.let(weight * (spread >> shift) * (spread >> shift) + size * size + 1)
        ratio = self._divide(k.minimum((miss >> shift) * size, 2 * whole - 1), whole)
        return k.select((error ^ part) < 0, -ratio, ratio)


def correcting_operations(head: HeadKernel) -> Operations:
    corrector = Corrector(head)

    def learn(request: Request) -> None:
        begin_lesson(head)(request)
        corrector.learn()

    return {ops.LEARN: learn, ops.PREPARE: lambda request: None}
