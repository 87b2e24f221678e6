"""Learning what is normal from nothing, in one pass."""

from microdelta_firmware.compiler.ir import I16, Expr, Value, Variable
from microdelta_firmware.compiler.kernel.logarithms import exp2
from microdelta_firmware.compiler.kernel.rules.absorbing import AbsorbingKernel
from microdelta_firmware.model.features.base import LOG_BITS
from microdelta_firmware.model.heads.one_class import (
    DISTANCE_LIMIT,
    HIGH,
    LEAST_SQUARES,
    LOW,
    OCTAVE,
    STEADY_MARGIN,
)
from microdelta_firmware.model.rules import settling as rule
from microdelta_firmware.model.rules.absorbing import LONG_RUN
from microdelta_firmware.model.rules.settling import Settling


class SettlingKernel(AbsorbingKernel):
    def learn(self) -> None:
        k, head, waiting = self.k, self.head, self.state("waiting")
        steps, run = k.let(self.state("steps")[0]), k.let(self.state("run")[0])
        strangeness, nearest, distance = self.search(0, head.count("used"))
        alarms = k.let(waiting[0].eq(0) & (strangeness > head.count("threshold")))
        in_run = self.note_run(alarms)
        with k.when(self.state("run")[0].eq(LONG_RUN)):
            self.state("run")[0] = self.state("counted")[0] = 0
        with k.when(head.count("used")), k.when(self.state("counted")[0] < rule.SETTLED):
            k.function(self._follow_deviations, 1)(nearest)
            k.function(self._set_gains)()
            heard = waiting[0].ne(0) | (strangeness >= head.count("typical") - rule.QUIET)
            with k.when((steps > 1 << rule.BLOCK_BITS) & run.eq(0) & heard):
                k.function(self._follow_strangeness, 1)(k.maximum(strangeness, 0))
        waiting[0] = k.maximum(waiting[0] - 1, 0)
        self.absorb(nearest, distance, alarms, in_run)

    def _follow_deviations(self, nearest: Expr) -> None:
        k, head, deviations = self.k, self.head, self.state("deviations")
        steps, centre = self.state("steps")[0], head.centre(nearest)
        pace = self._pace(steps, rule.SLOWEST_BITS)
        with k.each(head.constants.outputs) as column:
            seen = k.let(k.absolute(head.row[column] - centre[column]) << rule.DEVIATION_BITS)
            with k.when(steps > 1 << rule.BLOCK_BITS):
                usual = k.maximum(deviations[column], 1 << rule.LEAST_DEVIATION_BITS)
                seen.set(k.minimum(seen, usual << rule.OUTLIER_BITS))
            deviations[column] = _towards(deviations[column], seen, pace)

    def _set_gains(self) -> None:
        k, head, constants = self.k, self.head, self.head.layers.network.rule
        assert isinstance(constants, Settling)
        columns, least_size = head.constants.outputs, rule.LEAST_DEVIATION_BITS * OCTAVE
        sizes, above = k.scratch(I16, columns), k.let(0)
        with k.each(columns) as column:
            extent = self._extent(column) << (rule.DEVIATION_BITS - rule.EXTENT_BITS)
            least = k.maximum(extent, 1 << rule.LEAST_DEVIATION_BITS)
            sizes[column] = head.log2(k.maximum(self.state("deviations")[column], least))
            above.add(sizes[column] - least_size)
        mean = k.let((above * ((1 << rule.RECIPROCAL_BITS) // columns)) >> rule.RECIPROCAL_BITS)
        self.state("level")[0] = 2 * mean
        mean.add(least_size)
        with k.each(columns) as column:
            pooled = mean + ((sizes[column] - mean) >> constants.pooling_bits)
            self.state("gains")[column] = exp2(k, k.let(rule.GAIN_OCTAVES * OCTAVE - pooled))

    def _extent(self, column: Expr) -> Expr:
        k, head = self.k, self.head
        lowest, highest = k.let(HIGH), k.let(LOW)
        values = k.cursor(head.held["centres"], column)
        with k.along(values, head.count("used"), head.constants.stride) as value:
            lowest.set(k.minimum(value[0], lowest))
            highest.set(k.maximum(value[0], highest))
        return highest - lowest

    def _follow_strangeness(self, strangeness: Expr) -> None:
        k = self.k
        counted, mean, peak, tail = map(self.state, ("counted", "mean", "peak", "tail"))
        counted[0] = counted[0] + 1
        pace = self._pace(counted[0], rule.SLOWEST_BITS)
        mean[0] = _towards(mean[0], strangeness << rule.SLOWEST_BITS, pace)
        self.state("typical")[0] = typical = k.let(mean[0] >> rule.SLOWEST_BITS)
        peak[0] = k.maximum(peak[0], strangeness)
        with k.when((counted[0] & ((1 << rule.BLOCK_BITS) - 1)).eq(0)):
            blocks = k.let(counted[0] >> rule.BLOCK_BITS)
            before = k.select(blocks > 1, tail[0], typical + rule.TAIL_CAP)
            peak[0] = k.minimum(peak[0], before + rule.TAIL_CAP)
            tail[0] = _towards(tail[0], peak[0], self._pace(blocks, rule.SLOWEST_TAIL_BITS))
            peak[0] = 0
        reach = k.maximum(tail[0] - typical, 0)
        if self.head.constants.steady_bits:
            reach.set((reach >> 1) + STEADY_MARGIN)
        least = self.head.log2(self.head.constants.outputs + LEAST_SQUARES) + self.state("level")[0]
        self.state("threshold")[0] = k.clip(typical + reach, least, DISTANCE_LIMIT)

    def _pace(self, seen: Value, slowest: int) -> Variable:
        return self.k.minimum(self.head.log2(seen) >> LOG_BITS, slowest)


def _towards(mean: Expr, value: Expr, bits: Expr) -> Expr:
    return mean + ((value - mean + ((1 << bits) >> 1)) >> bits)
