"""What every kind of features starts from: the readings, their levels, and some arithmetic."""

from functools import partial

from microdelta_firmware.compiler.ir import I32, Expr, Program, Value, Variable, View
from microdelta_firmware.compiler.kernel.arithmetic import divide
from microdelta_firmware.compiler.kernel.logarithms import log2, ratio
from microdelta_firmware.model.window import READING_HIGH, Window

READING_BITS = READING_HIGH.bit_length()


class Recording:
    def __init__(self, k: Program, readings: View, window: Window) -> None:
        self.k, self.readings = k, readings
        self.channels, self.length = window.channels, window.length
        self.levels = k.scratch(I32, self.channels)
        self._extremes: tuple[View, View] | None = None
        self.quotient = k.function(self._describe_quotient, 2)
        self.ratio = k.function(partial(ratio, k), 2)
        self.log2 = k.function(partial(log2, k), 1)

    def extremes(self) -> tuple[View, View]:
        """Each channel's minimum and maximum. `survey` finds them only if this is called."""
        k = self.k
        if self._extremes is None:
            self._extremes = k.scratch(I32, self.channels), k.scratch(I32, self.channels)
        return self._extremes

    def survey(self, count: Expr) -> None:
        with self.k.each(self.channels) as channel:
            self.k.function(self._extent, 2, separate=True)(channel, count)

    def magnitude(self, real: Value, imaginary: Value) -> Variable:
        """Of two sizes, their hypotenuse to within 7%."""
        k = self.k
        larger, smaller = k.let(real), k.let(imaginary)
        with k.when(larger < smaller):
            swapped = k.let(larger)
            larger.set(smaller)
            smaller.set(swapped)
        return k.let(larger + ((3 * smaller) >> 3))

    def _extent(self, channel: Expr, count: Expr) -> None:
        k = self.k
        total, low, high = k.let(count >> 1), k.let(READING_HIGH), k.let(0)
        with k.along(k.cursor(self.readings, channel), count, self.channels) as reading:
            x = k.let(reading[0])
            total.add(x)
            if self._extremes:
                with k.when(x < low):
                    low.set(x)
                with k.when(x > high):
                    high.set(x)
        if self._extremes:
            self._extremes[0][channel], self._extremes[1][channel] = low, high
        self.levels[channel] = self.quotient(total, count)

    def _describe_quotient(self, dividend: Expr, divisor: Expr) -> Variable:
        """For a result under 2^15."""
        return divide(self.k, dividend, divisor << READING_BITS, READING_BITS)
