"""The features of a recording, as microdelta_firmware.reference.window defines them."""

import numpy as np

from microdelta_firmware.compiler.ir import I8, I32, Expr, Program, Value, Variable, View
from microdelta_firmware.compiler.kernel.arithmetic import divide
from microdelta_firmware.model.window import (
    LOG_BITS,
    MAGNITUDE_SHIFT,
    PHASE_BITS,
    RATIO_BITS,
    READING_HIGH,
    SINE,
    SINE_BITS,
    STATISTICS,
    Window,
)

_LEVEL, _SPREAD, _MINIMUM, _MAXIMUM, _ROUGHNESS = range(len(STATISTICS))
_SHAPE = len(STATISTICS)
_QUOTIENT_BITS = READING_HIGH.bit_length()


class Features:
    """`compute(count)` fills `values` from the first `count` readings of `recording`."""

    def __init__(self, k: Program, window: Window, recording: View) -> None:
        self._k, self._window, self._recording = k, window, recording
        self.values = k.bulk(I32, window.features)
        self._parts = max(window.parts, 1)
        self._sizes = k.scratch(I32, self._parts)  # readings in each part
        self._totals = k.scratch(I32, self._parts)  # and the sum of their deviations
        self._quotient = k.function(self._describe_quotient, 2)
        self._ratio = k.function(self._describe_ratio, 2)
        self._log2 = k.function(self._describe_log2, 1)
        self.compute = k.function(self._compute, 1)

    def _compute(self, count: Expr) -> None:
        k, window = self._k, self._window
        start = k.let(0)
        with k.each(self._parts) as part:
            end = self._quotient(count * (part + 1), self._parts)
            self._sizes[part] = end - start
            start.set(end)
        # Every level is needed before any channel can be compared with its partner.
        for describe in (self._extent, self._variation):
            with k.each(window.channels) as channel:
                k.function(describe, 2, separate=True)(channel, count)
        if len(window.bands):
            out = k.cursor(self.values, window.channels * window.per_channel)
            with k.along(k.constant(I32, window.bands.ravel()), len(window.bands), 3) as band:
                total = k.function(self._band, 4, separate=True)(band[0], band[1], band[2], count)
                out[0] = self._log2(count + total) - self._log2(count)
                out.advance()

    def _row(self, channel: Value) -> View:
        return self._k.cursor(self.values, channel * self._window.per_channel)

    def _extent(self, channel: Expr, count: Expr) -> None:
        k = self._k
        total, low, high = k.let(count >> 1), k.let(READING_HIGH), k.let(0)
        with k.along(k.cursor(self._recording, channel), count, self._window.channels) as reading:
            x = k.let(reading[0])
            total.add(x)
            with k.when(x < low):
                low.set(x)
            with k.when(x > high):
                high.set(x)
        row = self._row(channel)
        row[_MINIMUM], row[_MAXIMUM] = low, high
        row[_LEVEL] = self._quotient(total, count)

    def _variation(self, channel: Expr, count: Expr) -> None:
        k, window = self._k, self._window
        partner = k.select(channel, channel - 1, window.channels - 1)
        level, partner_level = k.let(self._row(channel)[_LEVEL]), k.let(self._row(partner)[_LEVEL])
        readings, apart = k.cursor(self._recording, channel), k.let(partner - channel)
        before = k.let(readings[0] - level)
        spread, roughness, together, around = k.let(count), k.let(count), k.let(0), k.let(0)
        with k.each(self._parts) as part:
            total, size = k.let(0), k.let(self._sizes[part])
            with k.along(readings, size, window.channels) as reading:
                k.pin(reading)  # one pointer, and no counter beside it: registers are short here
                deviation = k.let(reading[0] - level)
                step = k.let(deviation - before)
                before.set(deviation)
                total.add(deviation)
                spread.add(k.absolute(deviation))
                roughness.add(k.absolute(step))
                if window.paired:
                    side = k.let((reading[apart] - partner_level) >> _QUOTIENT_BITS | 1)  # -1 or 1
                    together.add(deviation * side)
                    around.add(step * side)
            readings.advance(size * window.channels)
            self._totals[part] = total
        row, scale = self._row(channel), self._log2(count)
        row[_SPREAD] = self._log2(spread) - scale
        row[_ROUGHNESS] = self._log2(roughness) - scale
        with k.each(window.parts) as part:
            row[part + _SHAPE] = self._ratio(self._totals[part], spread)
        if window.paired:
            row[_SHAPE + window.parts] = self._ratio(together, spread)
            row[_SHAPE + window.parts + 1] = self._ratio(around, roughness)

    def _band(self, channel: Expr, step: Expr, segment: Expr, count: Expr) -> Expr:
        k, channels = self._k, self._window.channels
        waves = k.constant(I8, np.column_stack([np.roll(SINE, -len(SINE) // 4), SINE]).ravel())
        level, readings = k.let(self._row(channel)[_LEVEL]), k.cursor(self._recording, channel)
        total, phase, left = k.let(0), k.let(0), k.let(count)
        with k.loop(left):
            size, real, imaginary = k.minimum(left, segment), k.let(0), k.let(0)
            with k.along(readings, size, channels) as reading:
                deviation = k.let(reading[0] - level)
                wave = k.cursor(waves, (phase >> (PHASE_BITS - SINE_BITS) & (len(SINE) - 1)) << 1)
                real.add(deviation * wave[0])
                imaginary.add(deviation * wave[1])
                phase.add(step)
            a, b = (k.let(k.absolute(each) >> MAGNITUDE_SHIFT) for each in (real, imaginary))
            total.add(k.maximum(a, b) + (3 * k.minimum(a, b) >> 3))
            readings.advance(size * channels)
            left.add(-size)
        return total

    def _describe_quotient(self, dividend: Expr, divisor: Expr) -> Variable:
        """For a result under 2^14."""
        return divide(self._k, dividend, divisor << _QUOTIENT_BITS, _QUOTIENT_BITS)

    def _describe_ratio(self, part: Expr, whole: Expr) -> Variable:
        size = divide(self._k, self._k.absolute(part), whole, RATIO_BITS)
        return self._k.select(part < 0, -size, size)

    def _describe_log2(self, value: Expr) -> Expr:
        k = self._k
        mantissa, octave = k.let(value), k.let(LOG_BITS - 1)
        with k.loop(mantissa >= 2 << LOG_BITS):
            mantissa.set(mantissa >> 1)
            octave.add(1)
        with k.loop(mantissa < 1 << LOG_BITS):
            mantissa.add(mantissa)
            octave.add(-1)
        return (octave << LOG_BITS) + mantissa
