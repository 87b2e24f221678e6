"""Each channel's statistics, in one pass after the one that found its level."""

from microdelta_firmware.compiler.ir import I32, Expr, View
from microdelta_firmware.compiler.kernel.features.recording import READING_BITS, Recording
from microdelta_firmware.model.features import Statistics


class StatisticsKernel:
    def __init__(self, kind: Statistics, recording: Recording, values: View) -> None:
        self._kind, self._recording, self._values = kind, recording, values
        self._k = k = recording.k
        surveyed = {"level": recording.levels}
        if {"minimum", "maximum"} & set(kind.measures):
            surveyed["minimum"], surveyed["maximum"] = recording.extremes()
        self._surveyed = {name: surveyed[name] for name in kind.measures if name in surveyed}
        self._parts = max(kind.parts, 1)
        self._sizes = k.scratch(I32, self._parts)  # readings in each part
        self._totals = k.scratch(I32, self._parts)  # and the sum of their deviations

    def describe(self, count: Expr) -> None:
        k, kind, recording = self._k, self._kind, self._recording
        varies = kind.per_channel > len(self._surveyed)
        if varies:
            start = k.let(0)
            with k.each(self._parts) as part:
                end = recording.quotient(count * (part + 1), self._parts)
                self._sizes[part] = end - start
                start.set(end)
        with k.each(recording.channels) as channel:
            row = self._row(channel)
            for name, found in self._surveyed.items():
                row[kind.measures.index(name)] = found[channel]
            if varies:
                k.function(self._variation, 2, separate=True)(channel, count)

    def _row(self, channel: Expr) -> View:
        return self._k.cursor(self._values, channel * self._kind.per_channel)

    def _variation(self, channel: Expr, count: Expr) -> None:
        k, kind, recording = self._k, self._kind, self._recording
        channels, rough = recording.channels, kind.paired or "roughness" in kind.measures
        partner = k.select(channel, channel - 1, channels - 1)
        level, partner_level = k.let(recording.levels[channel]), k.let(recording.levels[partner])
        readings, apart = k.cursor(recording.readings, channel), k.let(partner - channel)
        before = k.let(readings[0] - level)
        spread, roughness, together, around = k.let(count), k.let(count), k.let(0), k.let(0)
        with k.each(self._parts) as part:
            total, size = k.let(0), k.let(self._sizes[part])
            with k.along(readings, size, channels) as reading:
                k.pin(reading)  # one pointer, and no counter beside it: registers are short here
                deviation = k.let(reading[0] - level)
                if rough:
                    step = k.let(deviation - before)
                    before.set(deviation)
                if kind.parts:
                    total.add(deviation)
                spread.add(k.absolute(deviation))
                if rough:
                    roughness.add(k.absolute(step))
                if kind.paired:
                    side = k.let(((reading[apart] - partner_level) >> READING_BITS) | 1)  # -1 or 1
                    together.add(deviation * side)
                    around.add(step * side)
            readings.advance(size * channels)
            self._totals[part] = total
        row, scale = self._row(channel), recording.log2(count)
        for name, amount in (("spread", spread), ("roughness", roughness)):
            if name in kind.measures:
                row[kind.measures.index(name)] = recording.log2(amount) - scale
        shape = row.skip(len(kind.measures))
        with k.each(kind.parts) as part:
            shape[part] = recording.ratio(self._totals[part], spread)
        if kind.paired:
            shape[kind.parts] = recording.ratio(together, spread)
            shape[kind.parts + 1] = recording.ratio(around, roughness)
