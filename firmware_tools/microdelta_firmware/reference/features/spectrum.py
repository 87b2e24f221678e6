"""The spectrum's bands. The transform works in 32 bits, with frames along its last axis."""

import numpy as np
from numpy.typing import NDArray

from microdelta_firmware.model.features.spectrum import (
    FAINT_SHIFT,
    QUIET_SHIFT,
    TAPER_BITS,
    TWIDDLE_BITS,
    Spectrum,
)
from microdelta_firmware.model.scaling import Ints
from microdelta_firmware.reference.features.recording import Recording, magnitude
from microdelta_firmware.reference.logarithms import log2

Words = NDArray[np.int32]


def spectrum(kind: Spectrum, recording: Recording) -> Ints:
    frames = _frames(kind, recording)
    bins = magnitudes(kind, frames.reshape(-1, kind.frame))[: kind.edges[-1]]
    bands = (np.add.reduceat(bins, kind.edges[:-1]) >> 1).T.reshape(*frames.shape[:-1], -1)
    heard = _heard(frames) if kind.over_time else np.ones(frames.shape[:-1], np.bool_)
    # One more count for each share gives an empty band a logarithm.
    logarithms = log2(_shares(heard, kind.slices) @ (bands + 1))
    loudness = logarithms.sum(axis=-1, keepdims=True) // kind.bands
    columns = [logarithms - loudness if kind.RELATIVE else logarithms]
    if kind.over_time:
        columns.append(loudness - loudness.sum(axis=-2, keepdims=True) // kind.slices)
    return recording.in_a_row(np.concatenate(columns, axis=-1))


def magnitudes(kind: Spectrum, frames: Ints) -> Words:
    """(frames, readings) to (readings / 2, frames): twice each bin's magnitude. Bin 0 is left 0."""
    real, imaginary = _transform(kind, frames)
    # Point b and its mirror hold the transforms of the even and of the odd readings, mixed.
    half = kind.frame // 4
    low, high = slice(1, half + 1), slice(None, half - 1, -1)
    even = real[low] + real[high], imaginary[low] - imaginary[high]
    odd = imaginary[low] + imaginary[high], real[high] - real[low]
    turned = _turned(*odd, kind.twiddles[low])
    bins = np.zeros_like(real)
    bins[low] = magnitude(np.abs(even[0] + turned[0]), np.abs(even[1] + turned[1]))
    bins[high] = magnitude(np.abs(even[0] - turned[0]), np.abs(even[1] - turned[1]))
    return bins


def _frames(kind: Spectrum, recording: Recording) -> Ints:
    """(..., channels, frames, readings). A recording under one frame is followed by zeros."""
    deviations, lacking = recording.deviations, kind.frame - recording.count
    if lacking > 0:
        deviations = np.pad(deviations, [(0, 0)] * (deviations.ndim - 1) + [(0, lacking)])
    starts = np.minimum(np.arange(kind.frames(recording.count)) * kind.frame, max(-lacking, 0))
    return deviations.take(starts[:, None] + np.arange(kind.frame), axis=-1)


def _heard(frames: Ints) -> NDArray[np.bool_]:
    """Which frames are not quiet. Steps weigh a faint hiss as much as a louder hum."""
    busy = np.abs(np.diff(frames)).sum(axis=-1)
    calmest, busiest = busy.min(axis=-1, keepdims=True), busy.max(axis=-1, keepdims=True)
    least = np.minimum(calmest + ((busiest - calmest) >> QUIET_SHIFT), busiest >> FAINT_SHIFT)
    heard: NDArray[np.bool_] = busy >= least
    return heard


def _shares(heard: NDArray[np.bool_], slices: int) -> Ints:
    """(..., slices, frames). A heard frame has `slices` shares; each slice takes as many in turn.

    So a frame on a border counts for both sides, and no slice is empty.
    """
    ends = np.cumsum(heard, axis=-1)[..., None, :] * slices
    starts = ends - heard[..., None, :] * slices
    size = heard.sum(axis=-1)[..., None, None]
    first = np.arange(slices)[:, None] * size
    shares: Ints = np.maximum(np.minimum(ends, first + size) - np.maximum(starts, first), 0)
    return shares


def _transform(kind: Spectrum, frames: Ints) -> tuple[Words, Words]:
    """A radix-2 FFT of half a frame's length, on the tapered readings as complex pairs."""
    points, count = kind.frame // 2, len(frames)
    placed = np.empty((kind.frame, count), np.int32)
    placed[kind.places] = ((frames * kind.taper) >> TAPER_BITS).T
    parts = np.stack([placed[0::2], placed[1::2]])
    span = 1
    while span < points:
        halves = parts.reshape(2, -1, 2, span, count)
        upper, lower = halves[:, :, 0], halves[:, :, 1]
        turned = np.stack(_turned(lower[0], lower[1], kind.twiddles[:: points // span]))
        np.subtract(upper, turned, out=lower)
        upper += turned
        span *= 2
    return parts[0], parts[1]


def _turned(real: Words, imaginary: Words, twiddles: Ints) -> tuple[Words, Words]:
    """Times cosine - i sine, rounded down."""
    cosine, sine = twiddles.T.astype(np.int32)[..., None]
    return (
        (real * cosine + imaginary * sine) >> TWIDDLE_BITS,
        (imaginary * cosine - real * sine) >> TWIDDLE_BITS,
    )
