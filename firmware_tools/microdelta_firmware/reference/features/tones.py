"""The strength of chosen frequencies."""

import numpy as np

from microdelta_firmware.model.features.tones import (
    MAGNITUDE_SHIFT,
    PHASE_BITS,
    SINE,
    SINE_BITS,
    Tones,
)
from microdelta_firmware.model.scaling import Ints
from microdelta_firmware.reference.features.recording import Recording, magnitude
from microdelta_firmware.reference.logarithms import log2


def tones(kind: Tones, recording: Recording) -> Ints:
    totals = [
        _total(recording.deviations[..., channel, :], step, segment)
        for channel, step, segment in kind.tones.tolist()
    ]
    return log2(recording.count + np.stack(totals, axis=-1)) - log2(recording.count)


def _total(deviations: Ints, step: int, segment: int) -> Ints:
    """One frequency's magnitude in each `segment` readings of (..., readings), added up."""
    place = np.arange(deviations.shape[-1])
    turn = (place * step) >> (PHASE_BITS - SINE_BITS)
    real, imaginary = (
        np.abs(np.add.reduceat(deviations * SINE[phase % len(SINE)], place[::segment], axis=-1))
        >> MAGNITUDE_SHIFT
        for phase in (turn + len(SINE) // 4, turn)
    )
    result: Ints = magnitude(real, imaginary).sum(axis=-1)
    return result
