"""Features of each channel over time: where it lies, how it varies, and what shape it has."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import ClassVar, Self

from microdelta_firmware.model.features.base import Features
from microdelta_firmware.model.stored import Fields, Stored

MEASURES = ("level", "spread", "minimum", "maximum", "roughness")
PAIRINGS = ("with", "around")
MAX_PARTS = 4096


@dataclass(frozen=True, eq=False)
class Statistics(Features):
    """For each channel in turn: its measures, its parts, then its pairings."""

    TAG: ClassVar[str] = "statistics"

    measures: tuple[str, ...] = MEASURES
    parts: int = 0  # the shape over time is told by this many equal parts
    paired: bool = False  # whether each channel is compared with the one before it

    @property
    def per_channel(self) -> int:
        return len(self.measures) + self.parts + len(PAIRINGS) * self.paired

    def count(self, channels: int) -> int:
        return channels * self.per_channel

    def names(self, channels: Sequence[str]) -> list[str]:
        names = []
        for index, channel in enumerate(channels):
            kinds = [*self.measures, *(f"part {part + 1}" for part in range(self.parts))]
            if self.paired:
                kinds += [f"{pairing} {channels[index - 1]}" for pairing in PAIRINGS]
            names += [f"{channel} {kind}" for kind in kinds]
        return names

    def fits(self, channels: int) -> bool:
        known = set(self.measures) & set(MEASURES)
        return 0 < len(known) == len(self.measures) and 0 <= self.parts <= MAX_PARTS

    def stored(self) -> Stored:
        return {"measures": list(self.measures), "parts": self.parts, "paired": self.paired}

    @classmethod
    def read(cls, fields: Fields) -> Self:
        return cls(fields.texts("measures"), fields.integer("parts"), fields.flag("paired"))
