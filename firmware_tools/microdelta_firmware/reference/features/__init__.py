"""Window features in integers, a file for each kind."""

from collections.abc import Callable
from typing import Any

from microdelta_firmware.model.features import Features, Levels, Spectrum, Statistics, Tones
from microdelta_firmware.model.scaling import Ints
from microdelta_firmware.reference.features.recording import Recording
from microdelta_firmware.reference.features.spectrum import spectrum
from microdelta_firmware.reference.features.statistics import statistics
from microdelta_firmware.reference.features.tones import tones

# Each gives (..., features).
COMPUTE: dict[type[Features], Callable[[Any, Recording], Ints]] = {
    Statistics: statistics,
    Tones: tones,
    Spectrum: spectrum,
    Levels: spectrum,
}
