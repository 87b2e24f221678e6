"""The spectrum's bands: frames are added up in slices, which then become logarithms."""

import numpy as np

from microdelta_firmware.compiler.ir import I32, U8, Expr, Value, Variable, View
from microdelta_firmware.compiler.kernel.features.fourier import POINT, Fourier
from microdelta_firmware.compiler.kernel.features.recording import Recording
from microdelta_firmware.model.features.spectrum import FAINT_SHIFT, QUIET_SHIFT, Spectrum

_BUSIEST = 1 << 29  # more than any frame's steps add up to


class SpectrumKernel:
    def __init__(self, kind: Spectrum, recording: Recording, values: View) -> None:
        self._kind, self._recording, self._values = kind, recording, values
        self._k = k = recording.k
        self._fourier = Fourier(kind, recording)
        self._bands = k.bulk(I32, kind.bands)  # of one frame; each under 2^25
        # For each frame, how far it is from being quiet: negative if it is.
        self._busy = k.bulk(I32, kind.frames(recording.length) * kind.over_time)

    def describe(self, count: Expr) -> None:
        k, frame = self._k, self._kind.frame
        frames = k.maximum((count + frame // 2) >> (frame.bit_length() - 1), 1)
        with k.each(self._recording.channels) as channel:
            k.function(self._add_frames, 3, separate=True)(channel, count, frames)
            k.function(self._take_logarithms, 1, separate=True)(channel)

    def _row(self, channel: Expr) -> View:
        return self._k.cursor(self._values, channel * self._kind.count(1))

    def _first(self, channel: Expr, count: Expr, frame: Expr) -> Expr:
        """Where a frame starts among the recording's values."""
        k, size = self._k, self._kind.frame
        start = k.maximum(k.minimum(frame * size, count - size), 0)
        return start * self._recording.channels + channel

    def _add_frames(self, channel: Expr, count: Expr, frames: Expr) -> None:
        """Leave each slice's totals, under 2^30, in the channel's values."""
        k, kind = self._k, self._kind
        heard = frames
        if kind.over_time:
            heard = k.function(self._listen, 3, separate=True)(channel, count, frames)
        row, room = k.cursor(self._row(channel)), k.let(heard)  # shares that the slice still takes
        with k.along(row, kind.count(1)) as total:
            total[0] = heard
            k.pin(total)
        with k.each(frames) as frame, k.when(self._busy[frame] >= 0 if kind.over_time else 1):
            first, size = self._first(channel, count, frame), k.minimum(count, kind.frame)
            self._fourier.describe(first, size, self._recording.levels[channel])
            k.function(self._add_bins, separate=True)()
            left = k.let(kind.slices)
            with k.loop(left):
                shares = k.minimum(left, room)
                with k.each(kind.bands) as band:
                    row[band] = row[band] + self._bands[band] * shares
                left.add(-shares)
                room.add(-shares)
                with k.when(room.eq(0)):
                    room.set(heard)
                    row.advance(kind.per_slice)

    def _listen(self, channel: Expr, count: Expr, frames: Expr) -> Variable:
        """Fill `_busy`. Gives the number of frames that are not quiet."""
        k = self._k
        steps = k.function(self._steps, 2, separate=True)
        size, calmest, busiest = k.minimum(count, self._kind.frame), k.let(_BUSIEST), k.let(0)
        with k.each(frames) as frame:
            self._busy[frame] = busy = steps(self._first(channel, count, frame), size)
            calmest.set(k.minimum(calmest, busy))
            busiest.set(k.maximum(busiest, busy))
        least = k.minimum(calmest + ((busiest - calmest) >> QUIET_SHIFT), busiest >> FAINT_SHIFT)
        heard = k.let(0)
        with k.along(self._busy, frames) as each:
            each[0] = each[0] - least
            with k.when(each[0] >= 0):
                heard.add(1)
        return heard

    def _steps(self, first: Expr, size: Expr) -> Value:
        k, recording = self._k, self._recording
        start = k.cursor(recording.readings, first)
        total, before = k.let(0), k.let(start[0])
        with k.along(start, size, recording.channels) as reading:
            x = k.let(reading[0])
            total.add(k.absolute(x - before))
            before.set(x)
        return total

    def _add_bins(self) -> None:
        k, kind = self._k, self._kind
        start, band = k.cursor(self._fourier.points, kind.edges[0] * POINT), k.cursor(self._bands)
        with k.along(k.constant(U8, np.diff(kind.edges)), kind.bands) as width:
            total, bins = k.let(0), k.let(width[0])
            with k.along(start, bins, POINT) as point:
                k.pin(point)
                total.add(point[0])
            start.advance(bins * POINT)
            band[0] = total >> 1
            band.advance()

    def _take_logarithms(self, channel: Expr) -> None:
        k, kind, recording = self._k, self._kind, self._recording
        row, whole = self._row(channel), k.let(0)
        with k.along(row, kind.slices, kind.per_slice) as bands:
            total = k.let(0)
            with k.along(bands, kind.bands) as band:
                band[0] = logarithm = recording.log2(band[0])
                total.add(logarithm)
            if kind.RELATIVE:
                loudness = recording.quotient(total, kind.bands)
                with k.along(bands, kind.bands) as band:
                    band[0] = band[0] - loudness
            if kind.over_time:
                bands[kind.bands] = loudness
                whole.add(loudness)
        if kind.over_time:
            mean = recording.quotient(whole, kind.slices)
            with k.along(row.skip(kind.bands), kind.slices, kind.per_slice) as each:
                each[0] = each[0] - mean
