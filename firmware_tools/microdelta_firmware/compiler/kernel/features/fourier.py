"""The FFT of one frame, as reference.features.spectrum.magnitudes defines it."""

from functools import partial

import numpy as np

from microdelta_firmware.compiler.ir import I32, U16, Expr, Value, Variable, View
from microdelta_firmware.compiler.kernel.features.recording import Recording
from microdelta_firmware.model.features.spectrum import TAPER_BITS, TWIDDLE_BITS, Spectrum

POINT = 2  # words of a complex point: its real part, then its imaginary part
_FIRST_SPAN = 4  # butterflies over fewer points need no multiplication
_WRITTEN_OUT = 8  # up to this span each butterfly has code of its own, with its factor in it


class Fourier:
    """After `describe`, the real part of point b is twice the magnitude of bin b, from 1."""

    def __init__(self, kind: Spectrum, recording: Recording) -> None:
        self._k = k = recording.k
        self._recording, self._frame, self._count = recording, kind.frame, kind.frame // POINT
        self.points = k.bulk(I32, kind.frame)
        # For each point: the tapers of its two readings, and where it goes.
        tapers = np.column_stack([kind.taper.reshape(-1, POINT), kind.places[::POINT]])
        self._tapers, self._factors = k.constant(U16, tapers.ravel()), kind.twiddles
        self._twiddles = k.constant(I32, kind.twiddles.ravel())

    def describe(self, first: Value, size: Value, level: Value) -> None:
        """Transform `size` readings of one channel, from value `first` of the recording on."""
        k = self._k
        # Each loop is a function of its own, so that it has all of a small core's registers.
        k.function(self._load, 3, separate=True)(first, size, level)
        k.function(self._first_stages, separate=True)()
        span = _FIRST_SPAN
        while span < self._count:
            stage = self._short_stage if span <= _WRITTEN_OUT else self._stage
            k.function(partial(stage, span), separate=True)()
            span *= 2
        k.function(self._unmix, separate=True)()

    def _load(self, first: Expr, size: Expr, level: Expr) -> None:
        k, recording = self._k, self._recording
        with k.when(size < self._frame, seldom=True), k.along(self.points, self._frame) as word:
            word[0] = 0
            k.pin(word)  # or LLVM calls memset
        reading, points = k.cursor(recording.readings, first), k.cursor(self.points)

        def put(taper: View, parts: int) -> None:
            point = k.cursor(points, taper[POINT])
            for part in range(parts):
                deviation = reading[part * recording.channels] - level
                point[part] = (deviation * taper[part]) >> TAPER_BITS

        k.pin(points)
        with k.along(self._tapers, size >> 1, POINT + 1) as taper:
            k.pin(taper, reading)
            put(taper, POINT)
            reading.advance(POINT * recording.channels)
        with k.when(size & 1, seldom=True):
            put(k.cursor(self._tapers, (size >> 1) * (POINT + 1)), 1)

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

    def _short_stage(self, span: int) -> None:
        """As `_stage`, where many twiddle factors need fewer multiplications, or none."""
        k, one = self._k, 1 << TWIDDLE_BITS
        with k.along(self.points, self._count // (2 * span), 2 * span * POINT) as group:
            for index, (cosine, sine) in enumerate(self._factors[:: self._count // span].tolist()):
                k.pin(group)
                upper, lower = group.skip(index * POINT), group.skip((index + span) * POINT)
                real, imaginary = k.let(lower[0]), k.let(lower[1])
                turned: tuple[Expr, Expr]
                if one in (cosine, sine):
                    turned = (real, imaginary) if cosine else (imaginary, -real)
                elif abs(cosine) == sine:
                    both, apart = real + imaginary, imaginary - real
                    first, second = (both, apart) if cosine > 0 else (apart, -both)
                    turned = (first * sine) >> TWIDDLE_BITS, (second * sine) >> TWIDDLE_BITS
                else:
                    turned = self._turned(real, imaginary, cosine, sine)
                self._butterfly(upper, lower, *map(k.let, turned))

    def _stage(self, span: int) -> None:
        """Butterflies between the points that are `span` apart."""
        k = self._k
        with k.along(self.points, self._count // (2 * span), 2 * span * POINT) as group:
            lower, twiddle = k.cursor(group, span * POINT), k.cursor(self._twiddles)
            with k.along(group, span, POINT) as upper:
                k.pin(upper, lower, twiddle)
                turned = self._turned(lower[0], lower[1], twiddle[0], twiddle[1])
                self._butterfly(upper, lower, *turned)
                lower.advance(POINT)
                twiddle.advance(self._count // span * POINT)

    def _butterfly(self, upper: View, lower: View, *turned: Expr) -> None:
        for part in range(POINT):
            kept = self._k.let(upper[part])
            upper[part], lower[part] = kept + turned[part], kept - turned[part]

    def _unmix(self) -> None:
        """From the transform of the readings as pairs, that of the readings themselves."""
        k, magnitude = self._k, self._recording.magnitude
        high = k.cursor(self.points, self._frame - POINT)
        twiddle = k.cursor(self._twiddles, POINT)
        with k.along(self.points.skip(POINT), self._count // 2, POINT) as low:
            k.pin(low, high, twiddle)
            turned = self._turned(low[1] + high[1], high[0] - low[0], twiddle[0], twiddle[1])
            k.pin(low, high)  # so that the points are read again, and not held meanwhile
            reals = self._sum_and_difference(low[0] + high[0], turned[0])
            k.pin(*reals)
            imaginaries = self._sum_and_difference(low[1] - high[1], turned[1])
            for point, real, imaginary in zip((low, high), reals, imaginaries, strict=True):
                point[0] = magnitude(k.absolute(real), k.absolute(imaginary))
            high.advance(-POINT)
            twiddle.advance(POINT)

    def _sum_and_difference(self, first: Expr, second: Expr) -> tuple[Variable, Variable]:
        k = self._k
        first, second = k.let(first), k.let(second)
        return k.let(first + second), k.let(first - second)

    def _turned(
        self, real: Expr, imaginary: Expr, cosine: Value, sine: Value
    ) -> tuple[Variable, Variable]:
        """Times cosine - i sine. One factor is used up before the other is read."""
        k = self._k
        real, imaginary, factor = k.let(real), k.let(imaginary), k.let(cosine)
        first, second = k.let(real * factor), k.let(imaginary * factor)
        k.pin(first, second)
        factor = k.let(sine)
        first.set((first + imaginary * factor) >> TWIDDLE_BITS)
        second.set((second - real * factor) >> TWIDDLE_BITS)
        k.pin(first, second)
        return first, second
