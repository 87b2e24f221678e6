"""The kinds of value that an option takes. Each reads its own from text, and checks it."""

import math
from collections.abc import Mapping
from dataclasses import dataclass
from numbers import Integral, Real
from typing import Any, Protocol

from microdelta_firmware.errors import MicrodeltaError


class Values(Protocol):
    @property
    def metavar(self) -> str:
        """What stands for the value in a command's help."""

    def parse(self, text: str) -> Any:
        """The value that a command line means. Raises ValueError if there is none."""

    def checked(self, name: str, value: Any) -> Any:
        """`value` in its usual form. Raises MicrodeltaError if it is not of this kind."""


@dataclass(frozen=True)
class OneOf:
    choices: tuple[int | str, ...]

    @property
    def metavar(self) -> str:
        return "|".join(map(str, self.choices))

    def parse(self, text: str) -> str:
        if text not in map(str, self.choices):
            raise ValueError(f"{text!r} is not one of {', '.join(map(str, self.choices))}.")
        return text

    def checked(self, name: str, value: Any) -> int | str:
        for choice in self.choices:
            if str(value) == str(choice):
                return choice
        listed = ", ".join(map(str, self.choices))
        raise MicrodeltaError(f"{name} cannot be {value!r}. Choose one of: {listed}.")


@dataclass(frozen=True)
class Whole:
    low: int
    high: int
    metavar: str = "N"

    def parse(self, text: str) -> int:
        try:
            return int(text)
        except ValueError:
            raise ValueError(f"{text!r} is not a whole number.") from None

    def checked(self, name: str, value: Any) -> int:
        if not (isinstance(value, Integral) and self.low <= int(value) <= self.high):
            raise MicrodeltaError(
                f"{name} cannot be {value!r}. Give a whole number from {self.low} to {self.high:,}."
            )
        return int(value)


@dataclass(frozen=True)
class Positive:
    metavar: str

    def parse(self, text: str) -> float:
        try:
            return float(text)
        except ValueError:
            raise ValueError(f"{text!r} is not a number.") from None

    def checked(self, name: str, value: Any) -> float:
        if not (isinstance(value, Real) and 0 < float(value) < math.inf):
            raise MicrodeltaError(f"{name} cannot be {value!r}. Give a number above 0.")
        return float(value)


class LayerSizes:
    metavar = "32,16"

    def parse(self, text: str) -> tuple[int, ...]:
        try:
            return tuple(map(int, text.split(",")))
        except ValueError:
            raise ValueError("Give layer sizes between commas, such as 32,16.") from None

    def checked(self, name: str, value: Any) -> tuple[int, ...]:
        sizes = tuple(value) if isinstance(value, list | tuple) else (value,)
        if not all(isinstance(size, Integral) for size in sizes):
            raise MicrodeltaError(
                f"{name} cannot be {value!r}. Give layer sizes, such as (32, 16)."
            )
        return () if sizes == (0,) else tuple(map(int, sizes))


class Weights:
    """A weight for each of some labels."""

    metavar = "LABEL=N,..."
    LEAST, MOST = 0.0001, 10_000

    def parse(self, text: str) -> dict[str, float]:
        pairs = (part.rsplit("=", 1) for part in text.split(","))
        try:
            return {label.strip(): float(weight) for label, weight in pairs}
        except ValueError:
            raise ValueError("Give labels with their weights, such as fault=5,worn=2.") from None

    def checked(self, name: str, value: Any) -> dict[Any, float]:
        if not isinstance(value, Mapping) or not all(
            isinstance(weight, Real) and self.LEAST <= float(weight) <= self.MOST
            for weight in value.values()
        ):
            raise MicrodeltaError(
                f"{name} cannot be {value!r}. Give labels with weights from {self.LEAST} to "
                f"{self.MOST:,}, such as {{'fault': 5}}."
            )
        return {label: float(weight) for label, weight in value.items()}


@dataclass(frozen=True)
class Readings:
    """A number of readings, or a word. Its limits depend on the data, so windows/ checks it."""

    metavar: str

    def parse(self, text: str) -> int | str:
        return int(text) if text.removeprefix("-").isdecimal() else text

    def checked(self, name: str, value: Any) -> Any:
        return value
