"""The shape of each channel's spectrum, in wide bands of a fixed-point FFT.

A recording is cut into frames. Each frame is tapered and transformed, and the magnitudes of its
frequencies, or bins, are added up in bands.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise
from typing import ClassVar, Self

import numpy as np

from microdelta_firmware.model.features.base import Features
from microdelta_firmware.model.scaling import Ints
from microdelta_firmware.model.stored import Fields, Stored

# No stage rescales. Over 256 tapered readings a value stays under 2^21, and so its product with
# a twiddle factor under 2^30.
FRAMES = (16, 32, 64, 128, 256)
TWIDDLE_BITS = 9
TAPER_BITS = 12
MAX_SLICES = 16
# A frame is quiet in the lowest 1/32 of the way from the calmest to the busiest, if that is also
# under 1/8 of the busiest.
QUIET_SHIFT, FAINT_SHIFT = 5, 3


@dataclass(frozen=True, eq=False)
class Spectrum(Features):
    """For each channel and slice: each band's logarithm less their mean, so at any loudness.

    With several slices, quiet frames are left out, and each slice ends with its loudness: that
    mean, less the mean over all slices.
    """

    TAG: ClassVar[str] = "spectrum"
    RELATIVE: ClassVar[bool] = True  # to the mean of the bands

    frame: int  # readings in each transform
    edges: tuple[int, ...]  # a band has the bins from one up to the next; bin b is b / frame cycles
    slices: int = 1  # equal stretches of time, each with a spectrum of its own

    @property
    def bands(self) -> int:
        return len(self.edges) - 1

    @property
    def over_time(self) -> bool:
        return self.slices > 1

    @property
    def per_slice(self) -> int:
        return self.bands + self.over_time

    @cached_property
    def taper(self) -> Ints:
        """Hann's window, (frame,), Q12."""
        angles = np.pi * (np.arange(self.frame) + 0.5) / self.frame
        table: Ints = np.round(np.sin(angles) ** 2 * (1 << TAPER_BITS)).astype(np.int64)
        return table

    @cached_property
    def twiddles(self) -> Ints:
        """The cosine and sine of 2 pi b / frame, (frame / 2, 2), Q9."""
        angles = 2 * np.pi * np.arange(self.frame // 2) / self.frame
        circle = np.column_stack([np.cos(angles), np.sin(angles)])
        table: Ints = np.round(circle * (1 << TWIDDLE_BITS)).astype(np.int64)
        return table

    @cached_property
    def places(self) -> Ints:
        """Where each reading starts: two make a complex point, and points go bit-reversed."""
        points = self.frame // 2
        digits = points.bit_length() - 1
        order = np.array([int(f"{point:0{digits}b}"[::-1], 2) for point in range(points)])
        return np.column_stack([2 * order, 2 * order + 1]).ravel()

    def frames(self, readings: int) -> int:
        """Frames follow each other, and the last may overlap the one before it."""
        return max((readings + self.frame // 2) // self.frame, 1)

    def count(self, channels: int) -> int:
        return channels * self.slices * self.per_slice

    def names(self, channels: Sequence[str]) -> list[str]:
        limits = [(edge - 0.5) / self.frame for edge in self.edges]
        kinds = [f"{low:.4f} to {high:.4f} per reading" for low, high in pairwise(limits)]
        if self.over_time:
            slices = range(1, self.slices + 1)
            kinds = [f"{kind}, slice {each}" for each in slices for kind in (*kinds, "loudness")]
        return [f"{channel} {kind}" for channel in channels for kind in kinds]

    def fits(self, channels: int) -> bool:
        return (
            self.frame in FRAMES
            and self.bands >= 2
            and all(low < high for low, high in pairwise((0, *self.edges, self.frame // 2 + 1)))
            and 1 <= self.slices <= MAX_SLICES
        )

    def stored(self) -> Stored:
        return {"frame": self.frame, "edges": list(self.edges), "slices": self.slices}

    @classmethod
    def read(cls, fields: Fields) -> Self:
        return cls(fields.integer("frame"), fields.integers("edges"), fields.integer("slices"))
