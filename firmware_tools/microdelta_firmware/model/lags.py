"""The layout of a row with its past."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from microdelta_firmware.model.scaling import Ints

MAX_LAGS = 64


@dataclass(frozen=True)
class Lags:
    """A whole row has each input now and `count` rows back, then each target `count` rows back.

    The inputs and then the targets are its channels. Each channel's newest value comes first.
    """

    count: int
    inputs: int
    targets: int

    @property
    def width(self) -> int:
        return self.inputs * (self.count + 1) + self.targets * self.count

    @property
    def past(self) -> slice:
        """The columns that hold the targets."""
        return slice(self.inputs * (self.count + 1), self.width)

    @property
    def channel(self) -> Ints:
        """Of each column."""
        repeats = [self.count + 1] * self.inputs + [self.count] * self.targets
        return np.repeat(np.arange(self.inputs + self.targets), repeats)

    @property
    def age(self) -> Ints:
        """How many rows back each column is."""
        ages = np.arange(self.count + 1)
        return np.concatenate([np.tile(ages, self.inputs), np.tile(ages[1:], self.targets)])

    @property
    def newest(self) -> Ints:
        """Each channel's first column."""
        return np.searchsorted(self.channel, np.arange(self.inputs + self.targets))

    def names(self, channels: Sequence[str]) -> tuple[str, ...]:
        return tuple(
            f"{channels[channel]}[-{age}]" if age else channels[channel]
            for channel, age in zip(self.channel, self.age, strict=True)
        )
