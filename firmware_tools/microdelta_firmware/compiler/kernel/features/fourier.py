"""The FFT of one frame, as reference.features.spectrum.magnitudes defines it."""

from functools import partial

import numpy as np

from microdelta_firmware.compiler.ir import I32, U16, Expr, Value, Variable, View
from microdelta_firmware.compiler.kernel.features.recording import Recording
from microdelta_firmware.model.features.spectrum import TAPER_BITS, TWIDDLE_BITS, Spectrum

POINT = 2  # words of a complex point: its real part, then its imaginary part
_FIRST_SPAN = 4  # butterflies over fewer points need no multiplication


class Fourier:
    """After `describe`, the real part of point b is twice the magnitude of bin b, from 1."""

    def __init__(self, kind: Spectrum, recording: Recording) -> None:
        self._k = k = recording.k
        self._recording, self._frame, self._count = recording, kind.frame, kind.frame // POINT
        self.points = k.bulk(I32, kind.frame)
        self._tapers = k.constant(U16, np.column_stack([kind.taper, kind.places]).ravel())
        self._twiddles = k.constant(I32, kind.twiddles.ravel())

    def describe(self, first: Value, size: Value, level: Value) -> None:
        """Transform `size` readings of one channel, from value `first` of the recording on."""
        k = self._k
        # Each loop is a function of its own, so that it has all of a small core's registers.
        k.function(self._load, 3, separate=True)(first, size, level)
        k.function(self._first_stages, separate=True)()
        span = _FIRST_SPAN
        while span < self._count:
            k.function(partial(self._stage, span), separate=True)()
            span *= 2
        k.function(self._unmix, separate=True)()

    def _load(self, first: Expr, size: Expr, level: Expr) -> None:
        k, recording = self._k, self._recording
        with k.when(size < self._frame, seldom=True), k.along(self.points, self._frame) as word:
            word[0] = 0
            k.pin(word)  # or LLVM calls memset
        reading, points = k.cursor(recording.readings, first), k.cursor(self.points)
        k.pin(points)
        with k.along(self._tapers, size, 2) as taper:
            k.pin(taper, reading)
            points[taper[1]] = ((reading[0] - level) * taper[0]) >> TAPER_BITS
            reading.advance(recording.channels)

    def _first_stages(self) -> None:
        """Spans 1 and 2 at once, on four points a, b, c, d. The twiddle factors are 1 and -i."""
        k = self._k
        with k.along(self.points, self._count // _FIRST_SPAN, _FIRST_SPAN * POINT) as four:
            k.pin(four)
            a, b, c, d = (four.skip(index * POINT) for index in range(_FIRST_SPAN))
            differences = []
            for part in range(POINT):
                ab, a_less_b = self._sum_and_difference(a[part], b[part])
                cd, c_less_d = self._sum_and_difference(c[part], d[part])
                a[part], c[part] = ab + cd, ab - cd
                differences.append((a_less_b, c_less_d))
            (real, turned_imaginary), (imaginary, turned_real) = differences
            b[0], d[0] = real + turned_real, real - turned_real
            b[1], d[1] = imaginary - turned_imaginary, imaginary + turned_imaginary

    def _stage(self, span: int) -> None:
        """Butterflies between the points that are `span` apart."""
        k = self._k
        with k.along(self.points, self._count // (2 * span), 2 * span * POINT) as group:
            lower, twiddle = k.cursor(group, span * POINT), k.cursor(self._twiddles)
            with k.along(group, span, POINT) as upper:
                k.pin(upper, lower, twiddle)
                for part, turned in enumerate(self._turned(lower[0], lower[1], twiddle)):
                    kept = k.let(upper[part])
                    upper[part], lower[part] = kept + turned, kept - turned
                lower.advance(POINT)
                twiddle.advance(self._count // span * POINT)

    def _unmix(self) -> None:
        k, magnitude = self._k, self._recording.magnitude
        high = k.cursor(self.points, self._frame - POINT)
        twiddle = k.cursor(self._twiddles, POINT)
        with k.along(self.points.skip(POINT), self._count // 2, POINT) as low:
            k.pin(low, high, twiddle)
            even_real, odd_imaginary = self._sum_and_difference(high[0], low[0])
            odd_real, even_imaginary = self._sum_and_difference(low[1], high[1])
            real, imaginary = self._turned(odd_real, odd_imaginary, twiddle)
            low[0] = magnitude(k.absolute(even_real + real), k.absolute(even_imaginary + imaginary))
            high[0] = magnitude(
                k.absolute(even_real - real), k.absolute(even_imaginary - imaginary)
            )
            high.advance(-POINT)
            twiddle.advance(POINT)

    def _sum_and_difference(self, first: Expr, second: Expr) -> tuple[Variable, Variable]:
        k = self._k
        first, second = k.let(first), k.let(second)
        return k.let(first + second), k.let(first - second)

    def _turned(self, real: Expr, imaginary: Expr, twiddle: View) -> tuple[Variable, Variable]:
        k = self._k
        real, imaginary, cosine, sine = map(k.let, (real, imaginary, twiddle[0], twiddle[1]))
        return (
            k.let((real * cosine + imaginary * sine) >> TWIDDLE_BITS),
            k.let((imaginary * cosine - real * sine) >> TWIDDLE_BITS),
        )
