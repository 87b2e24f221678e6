"""The strength of a few chosen frequencies. They can lie closer than a spectrum's bands."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import ClassVar, Self

import numpy as np

from microdelta_firmware.model.features.base import Features
from microdelta_firmware.model.scaling import Ints
from microdelta_firmware.model.stored import Fields, Stored

# A tone's phase counts 2^16 to the turn, and its top bits pick from one turn of a sine.
PHASE_BITS = 16
SINE_BITS = 6
SINE = np.round(63 * np.sin(np.arange(1 << SINE_BITS) * 2 * np.pi / (1 << SINE_BITS))).astype(int)
MAX_STEP = 1 << (PHASE_BITS - 1)  # half a turn for each reading
MAX_SEGMENT = 1024  # keeps a sum of reading * sine under 2^30
MAGNITUDE_SHIFT = 5


@dataclass(frozen=True, eq=False)
class Tones(Features):
    TAG: ClassVar[str] = "tones"

    tones: Ints  # (tones, 3): channel, phase step for each reading, readings in a segment

    def count(self, channels: int) -> int:
        return len(self.tones)

    def names(self, channels: Sequence[str]) -> list[str]:
        return [
            f"{channels[index]} at {step / (1 << PHASE_BITS):.4f} ± {0.5 / segment:.4f} per reading"
            for index, step, segment in self.tones.tolist()
        ]

    def fits(self, channels: int) -> bool:
        return bool(
            self.tones.shape[1:] == (3,)
            and len(self.tones) > 0
            and np.all(self.tones >= (0, 1, 1))
            and np.all(self.tones <= (channels - 1, MAX_STEP, MAX_SEGMENT))
        )

    def stored(self) -> Stored:
        return {"tones": self.tones}

    @classmethod
    def read(cls, fields: Fields) -> Self:
        return cls(fields.integer_array("tones"))
