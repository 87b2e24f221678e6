"""How loud each band of each channel is: for telling that a machine has changed."""

from dataclasses import dataclass
from functools import cached_property
from typing import ClassVar

import numpy as np

from microdelta_firmware.model.features.spectrum import TAPER_BITS, Spectrum
from microdelta_firmware.model.scaling import Ints

LONGEST_FRAME = 128  # with this taper, a longer transform could overflow
RAMP_SHARE = 8  # the taper rises over 1/8 of a frame


@dataclass(frozen=True, eq=False)
class Levels(Spectrum):
    """Each band's logarithm as it is, added up over the frames of a fixed window."""

    TAG: ClassVar[str] = "levels"
    RELATIVE: ClassVar[bool] = False

    @cached_property
    def taper(self) -> Ints:
        """Flat but for its ends, so that nearly every reading counts and a level wavers less."""
        from_end = np.minimum(np.arange(self.frame), np.arange(self.frame)[::-1]) + 0.5
        angles = np.minimum(from_end * RAMP_SHARE / self.frame, 1) * np.pi / 2
        table: Ints = np.round(np.sin(angles) ** 2 * (1 << TAPER_BITS)).astype(np.int64)
        return table

    def fits(self, channels: int) -> bool:
        return super().fits(channels) and self.frame <= LONGEST_FRAME and not self.over_time
