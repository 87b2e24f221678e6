"""The strength of chosen frequencies, each in a pass of its own."""

import numpy as np

from microdelta_firmware.compiler.ir import I8, I32, Expr, View
from microdelta_firmware.compiler.kernel.features.recording import Recording
from microdelta_firmware.model.features.tones import (
    MAGNITUDE_SHIFT,
    PHASE_BITS,
    SINE,
    SINE_BITS,
    Tones,
)


class TonesKernel:
    def __init__(self, kind: Tones, recording: Recording, values: View) -> None:
        self._tones, self._recording, self._values = kind.tones, recording, values
        self._k = recording.k

    def describe(self, count: Expr) -> None:
        k, log2 = self._k, self._recording.log2
        out, scale = k.cursor(self._values), log2(count)
        with k.along(k.constant(I32, self._tones.ravel()), len(self._tones), 3) as tone:
            total = k.function(self._tone, 4, separate=True)(tone[0], tone[1], tone[2], count)
            out[0] = log2(count + total) - scale
            out.advance()

    def _tone(self, channel: Expr, step: Expr, segment: Expr, count: Expr) -> Expr:
        k, recording = self._k, self._recording
        waves = k.constant(I8, np.column_stack([np.roll(SINE, -len(SINE) // 4), SINE]).ravel())
        level, readings = k.let(recording.levels[channel]), k.cursor(recording.readings, channel)
        total, phase, left = k.let(0), k.let(0), k.let(count)
        with k.loop(left):
            size, real, imaginary = k.minimum(left, segment), k.let(0), k.let(0)
            with k.along(readings, size, recording.channels) as reading:
                deviation = k.let(reading[0] - level)
                turn = (phase >> (PHASE_BITS - SINE_BITS)) & (len(SINE) - 1)
                wave = k.cursor(waves, turn << 1)
                real.add(deviation * wave[0])
                imaginary.add(deviation * wave[1])
                phase.add(step)
            sizes = (k.absolute(each) >> MAGNITUDE_SHIFT for each in (real, imaginary))
            total.add(recording.magnitude(*sizes))
            readings.advance(size * recording.channels)
            left.add(-size)
        return total
