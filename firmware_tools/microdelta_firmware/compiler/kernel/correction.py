"""What a regression has learned to add to its network's outputs."""

from microdelta_firmware.compiler.ir import I16, I32, Expr, Value
from microdelta_firmware.compiler.kernel.arithmetic import within
from microdelta_firmware.compiler.kernel.layers import Layers
from microdelta_firmware.model.rules import correcting as rule
from microdelta_firmware.model.rules.correcting import (
    FEATURE_LIMIT,
    FINE_LIMIT,
    FULL_GAIN,
    GAIN_BITS,
    SHARE_BITS,
    WHOLE,
    Correction,
)


def times(value: Expr, share: Value) -> Expr:
    """value * share / 2^12, to the nearest, in two parts so that no product passes 2^30."""
    low = ((value & (WHOLE - 1)) * share + WHOLE // 2) >> SHARE_BITS
    return (value >> SHARE_BITS) * share + low


class CorrectionKernel:
    """After a pass forward, `measure()` fills `apart`, which `line(row)` and `amount(row)` use."""

    def __init__(self, layers: Layers, correction: Correction) -> None:
        self._layers, self._k, self._state = layers, layers.k, layers.state
        k, network = layers.k, layers.network
        self._sources = list(zip(rule.sources(network), correction.shifts, strict=True))
        self._shift, self.count = rule.fine_shift(network), rule.feature_count(network)
        self.apart = k.scratch(I16, self.count)  # each feature less its mean, within +-2^13
        self.distance = k.scratch(I32, 1)  # of the inputs from the last lesson's
        self.echoed = k.function(self._echoed, 1, separate=True)
        self.measure = k.function(self._measure, separate=True)
        self.line = k.function(self._line, 1, separate=True)
        self.total = k.function(self._total, 2, separate=True)
        self.times = k.function(times, 2, separate=True)
        self.bounded = k.function(lambda v: k.clip(v, -FINE_LIMIT, FINE_LIMIT), 1, separate=True)

    def amount(self, row: Expr) -> Expr:
        """In counts of the outputs."""
        return self.to_counts(self.total(row, self.line(row)))

    def gained(self, value: Expr, gain: Expr) -> Expr:
        return self.times(value, self._k.minimum(gain, FULL_GAIN) >> (GAIN_BITS - SHARE_BITS))

    def to_fine(self, counts: Expr) -> Expr:
        return self.bounded(counts << -self._shift if self._shift < 0 else counts >> self._shift)

    def to_counts(self, fine: Expr) -> Expr:
        if self._shift < 0:
            return (fine + (1 << (-self._shift - 1))) >> -self._shift
        limit = rule.TERMS_LIMIT >> self._shift
        return self._k.clip(fine, -limit, limit - 1) << self._shift

    def _measure(self) -> None:
        k = self._k
        mean, apart = k.cursor(self._state("mean")), k.cursor(self.apart)
        distance = k.let(0)
        for index, shift in self._sources:
            x = self._layers.dense[index].x
            largest = (max(x.high, -x.low) << SHARE_BITS) >> (shift + SHARE_BITS)
            with k.each(x.count) as column:
                feature = x[column] << -shift if shift < 0 else x[column] >> shift
                if largest >= FEATURE_LIMIT:
                    feature = within(k, feature, FEATURE_LIMIT)
                if not index:
                    distance.add(k.absolute(feature - self._state("previous")[column]))
                apart[0] = feature - (mean[0] >> SHARE_BITS)
                mean.advance()
                apart.advance()
                k.pin(apart)  # or LLVM writes the loop out
        self.distance[0] = distance

    def _echoed(self, row: Expr) -> Value:
        with self._k.when(self.distance[0] >> rule.NEAR_BITS > self._state("usual")[0]):
            self._k.give(0)
        return self.gained(self._state("offset")[row], self._state("echo")[row])

    def _line(self, row: Expr) -> Value:
        k, limit = self._k, rule.TERMS_LIMIT // self.count
        slopes = k.cursor(self._state("slopes"), row * self.count)
        total = k.let(self._state("level")[row])
        with k.along(self.apart, self.count) as apart:
            total.add(within(k, times(k.let(slopes[0]), k.let(apart[0])), limit))
            slopes.advance()
        return self.bounded(total)

    def _total(self, row: Expr, line: Expr) -> Value:
        """In fine counts."""
        state = self._state
        echoed = self.echoed(row)
        return self.bounded(state("base")[row] + echoed + self.gained(line, state("trust")[row]))
