"""Kinds of window features. Each has a twin in reference/features and compiler/kernel/features."""

from microdelta_firmware.model.features.base import Features
from microdelta_firmware.model.features.levels import Levels
from microdelta_firmware.model.features.spectrum import Spectrum
from microdelta_firmware.model.features.statistics import Statistics
from microdelta_firmware.model.features.tones import Tones

__all__ = ["FEATURES", "Features", "Levels", "Spectrum", "Statistics", "Tones"]

FEATURES: tuple[type[Features], ...] = (Statistics, Tones, Spectrum, Levels)
