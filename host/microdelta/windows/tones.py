"""Choosing the few frequencies that best tell the answers apart."""

from collections.abc import Sequence

import numpy as np

from microdelta_firmware.model.features.tones import MAX_SEGMENT, PHASE_BITS
from microdelta_firmware.model.scaling import Floats, Ints

MIN_SEGMENT = 8
MIN_TONES = 8
TONES_PER_CHANNEL = 2
NOISE = 0.05  # of a tone's variance, taken as its own: a near copy of a chosen tone gains nothing


def candidates(recordings: Sequence[Ints]) -> tuple[Ints, Floats]:
    """Tones of every width as Tones has them, and their log magnitude in each recording."""
    channels = recordings[0].shape[1]
    segment = min(int(np.median([len(recording) for recording in recordings])), MAX_SEGMENT)
    tones, levels = [np.empty((0, 3), np.int64)], [np.empty((len(recordings), 0))]
    while segment >= MIN_SEGMENT:
        steps = np.round(np.arange(1, segment + 1) * (1 << PHASE_BITS) / (2 * segment))
        grid = np.meshgrid(np.arange(channels), steps.astype(np.int64), segment, indexing="ij")
        tones.append(np.stack(grid, axis=-1).reshape(-1, 3))
        levels.append(np.array([_spectrum(recording, segment) for recording in recordings]))
        segment //= 4
    return np.concatenate(tones), np.concatenate(levels, axis=1)


def _spectrum(recording: Ints, segment: int) -> Floats:
    """What the reference's tones would give, near enough, at steps of half a tone's width."""
    count, channels = recording.shape
    padded = np.zeros((channels, count + -count % segment))
    padded[:, :count] = (recording - recording.mean(axis=0)).T
    magnitude = np.abs(np.fft.rfft(padded.reshape(channels, -1, segment), 2 * segment)[..., 1:])
    result: Floats = np.log(0.5 + magnitude.sum(axis=1) / count).ravel()
    return result


def choose(levels: Floats, wanted: Floats, channels: int) -> list[int]:
    """Columns of `levels`, each the one that explains most of what those before it left."""
    left = levels - levels.mean(axis=0)
    noise = NOISE * np.sum(left**2, axis=0) + 1e-9
    wanted = wanted - wanted.mean(axis=0)
    chosen: list[int] = []
    for _ in range(min(max(MIN_TONES, TONES_PER_CHANNEL * channels), levels.shape[1])):
        energy = np.einsum("ij,ij->j", left, left) + noise
        gain = np.sum((wanted.T @ left) ** 2, axis=0) / energy
        gain[chosen] = -1
        chosen.append(best := int(gain.argmax()))
        left -= np.outer(left[:, best], left[:, best] @ left / energy[best])
    return sorted(chosen)
