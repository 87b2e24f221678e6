"""The sets of features that training chooses from, sized for a window's length and channels."""

from typing import NamedTuple

import numpy as np

from microdelta_firmware.model.features import Features, Spectrum, Statistics
from microdelta_firmware.model.features.levels import LONGEST_FRAME, Levels
from microdelta_firmware.model.features.spectrum import FRAMES

MOTION_PARTS = 6
SHORT = 16  # readings: under this, a shape or a spectrum is mostly noise
SLICES = (4, 6)
LEAST_SLICED_FRAME = 32
# Bands are nearly even below the knee, a share of the highest frequency, and widen above it.
# A machine's resonances lie anywhere; speech has most of its detail low down.
STEADY_KNEE, SLICED_KNEE = 2.0, 0.25
STEADY_BANDS, SLICED_BANDS, FEWEST_BANDS = 96, 16, 8
BANDS_IN_ALL = 96  # over the channels
SLOW_BINS = 2

# An offer's validation error is multiplied by its handicap. The wary one is for features that
# tell the training recordings apart and then change with a machine's speed or load: narrow tones,
# and extremes where a spectrum would do.
USUAL, OTHER, WARY = 0.8, 1.0, 1.5


class Offer(NamedTuple):
    kinds: tuple[Features, ...]
    handicap: float = OTHER
    with_tones: bool = False  # which are picked from the data


def offers(readings: int, channels: int) -> list[Offer]:
    """For recordings of about this many readings. The first stands if none can be tested."""
    level, plain = Statistics(("level",)), Statistics()
    motion = Statistics(parts=min(MOTION_PARTS, readings // 2), paired=channels > 1)
    if readings < SHORT:
        few = Statistics(("level", "spread"))
        return [Offer((level,), USUAL), Offer((few,)), Offer((plain,)), Offer((motion,), WARY)]
    size, steady = Statistics(("spread",)), spectrum(readings, channels)
    return [
        Offer((motion,), USUAL),
        Offer((level,)),
        Offer((plain,)),
        Offer((size, steady)),
        Offer((plain, steady), WARY),
        *(
            Offer((size, spectrum(readings // (2 * slices), 2 * channels, slices)))
            for slices in SLICES
            if readings >= 2 * slices * LEAST_SLICED_FRAME
        ),
        Offer((plain,), WARY, with_tones=True),
        Offer((motion,), WARY, with_tones=True),
    ]


def unlabelled(readings: int, channels: int, fixed: bool) -> tuple[Features, ...]:
    """With no answers to choose by. A level would change when a healthy machine is only tilted."""
    if readings < SHORT:
        return (Statistics(("level", "spread")),)
    frame = frame_for(min(readings, LONGEST_FRAME))
    bands = min(FEWEST_BANDS * (2 if channels == 1 else 1), frame // 4)
    # The slowest swings get a band of their own: that is where a machine turns, and wobbles.
    even = np.linspace(0, frame // 2, bands).round().astype(int)[1:].tolist()
    edges = tuple(sorted({1, min(SLOW_BINS + 1, even[0]), *even}))
    # Levels add up over the frames, so they do not suit recordings of different lengths.
    return Statistics(("spread", "roughness")), (Levels if fixed else Spectrum)(frame, edges)


def frame_for(readings: int) -> int:
    """The longest frame that fits in so many readings, or else the shortest."""
    return max((frame for frame in FRAMES if frame <= readings), default=FRAMES[0])


def spectrum(readings: int, channels: int, slices: int = 1) -> Spectrum:
    most, knee = (STEADY_BANDS, STEADY_KNEE) if slices == 1 else (SLICED_BANDS, SLICED_KNEE)
    frame = frame_for(readings)
    bands = min(max(BANDS_IN_ALL // channels, FEWEST_BANDS), most, 3 * frame // 8)
    return Spectrum(frame, _edges(frame // 2, bands, knee * frame / 2), slices)


def _edges(top: int, bands: int, knee: float) -> tuple[int, ...]:
    """From bin 1 up to `top`, in equal steps of log(bin + knee); no band is empty."""
    steps = np.arange(bands + 1)
    ideal = np.round(np.geomspace(1 + knee, top + knee, bands + 1) - knee).astype(int)
    return tuple((np.maximum.accumulate(ideal - steps) + steps).tolist())
