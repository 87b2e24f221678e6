"""What the numbers of a data set mean, which a model keeps so that later data can be held to it."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from math import nan

from microdelta.data import units
from microdelta_firmware.errors import MicrodeltaError

_WIDE = 0.15
_THOUSAND = math.log(1000)


@dataclass(frozen=True)
class Rate:
    """Readings a second."""

    hertz: float
    slack: float  # how far it may be off, as the logarithm of a ratio
    assumed: bool = False  # its clock states no unit, so it may be off by thousands too

    def __str__(self) -> str:
        value, unit = (self.hertz / 1000, "kHz") if self.hertz >= 999.5 else (self.hertz, "Hz")
        return f"{value:.3g} {unit}"

    def span(self) -> str:
        """As text, with both ends if it stands for files of different rates."""
        ends = (Rate(self.hertz * math.exp(sign * self.slack), 0) for sign in (-1, 1))
        return " to ".join(map(str, ends)) if self.slack > _WIDE else str(self)

    def distance(self, other: "Rate") -> float:
        """The logarithm of the ratio between the two, at least 0."""
        apart = math.log(self.hertz / other.hertz)
        return abs(math.remainder(apart, _THOUSAND) if self.assumed or other.assumed else apart)

    def differs(self, other: "Rate") -> bool:
        return self.distance(other) > self.slack + other.slack


@dataclass(frozen=True)
class Conventions:
    units: Mapping[str, str] = field(default_factory=dict)  # by column, where a file stated one
    rate: Rate | None = None  # only where the network looks at readings over time
    # The values of each text column. The network has an input of 0 or 1 for each.
    words: Mapping[str, tuple[str, ...]] = field(default_factory=dict)

    def columns(self, inputs: Sequence[str]) -> list[str]:
        """A reading as users give it, for a network's inputs: a text column stands once."""
        owners = {word_input(c, word): c for c, words in self.words.items() for word in words}
        return list(dict.fromkeys(owners.get(name, name) for name in inputs))

    def word_places(self, inputs: Sequence[str]) -> list[tuple[int, tuple[str, ...]]]:
        """Each text column's place in such a reading, with its values."""
        names = enumerate(self.columns(inputs))
        return [(place, self.words[name]) for place, name in names if name in self.words]

    def worded(self, inputs: Sequence[str], row: Sequence[float]) -> tuple[float | str, ...]:
        """Such a reading, from a value for each input. NaN stands for a word that is not set."""
        reading: list[float | str] = list(row)
        for place, words in self.word_places(inputs):
            flags = reading[place : place + len(words)]
            reading[place : place + len(words)] = [words[flags.index(1)] if 1 in flags else nan]
        return tuple(reading)

    def check_unit(self, name: str, unit: str, where: object) -> None:
        """`unit` is what `where` states for the model's column `name`."""
        own = self.units.get(name) or units.split_name(name)[1]
        if units.differ(own, unit):
            raise MicrodeltaError(
                f'{where} has "{units.split_name(name)[0]}" in {unit}, and the model was trained '
                f"on {own}. Convert it to {own}, or train a model on {unit}."
            )

    def check_rate(self, rate: Rate | None, where: object) -> None:
        if self.rate and rate and self.rate.differs(rate):
            own = self.rate.span()
            raise MicrodeltaError(
                f"{where} has readings at {rate}, and the model was trained on {own}. "
                f"Record at {own}, or train a model on {rate}."
            )


def word_input(column: str, word: str) -> str:
    """The name of the input that is 1 where a text column holds this word."""
    return f"{column}={word}"
