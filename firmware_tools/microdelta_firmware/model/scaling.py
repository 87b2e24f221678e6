"""The map between a sensor's own units and a network's integers."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import ArrayLike, NDArray

from microdelta_firmware.errors import MicrodeltaError
from microdelta_firmware.model.stored import Fields, Stored

Ints = NDArray[np.int64]
Floats = NDArray[np.float64]

GAIN_BITS = 16
MAX_WIDTH = (1 << 14) - 1  # of high - low, so that span * gain stays under 2^30
MAX_ORIGIN = 1 << 28
MAX_EXPONENT = 100
UNREPRESENTABLE = (
    "A column's scale is beyond what a board can represent. "
    "Use units that keep its values under 1e30."
)


@dataclass(frozen=True, eq=False)
class Scaling:
    """For each column, with the reading v rounded to float32 first:

    x = low + (clip(floor(v * 2^exponent) - origin, 0, span) * gain >> 16)
    """

    exponent: Ints  # (columns,) -100..100
    origin: Ints  # (columns,) within +-2^28
    gain: Ints  # (columns,) Q16, 1..65535
    low: int
    high: int

    def __post_init__(self) -> None:
        if not (
            self.exponent.ndim == 1
            and self.exponent.shape == self.origin.shape == self.gain.shape
            and -MAX_WIDTH <= self.low <= 0 < self.high <= self.low + MAX_WIDTH
            and np.all(np.abs(self.exponent) <= MAX_EXPONENT)
            and np.all(np.abs(self.origin) <= MAX_ORIGIN)
            and np.all((self.gain > 0) & (self.gain < 1 << GAIN_BITS))
            and np.all(self.span < 1 << 16)
        ):
            raise MicrodeltaError(UNREPRESENTABLE)

    @classmethod
    def around(cls, center: ArrayLike, step: ArrayLike, low: int, high: int) -> Self:
        """The scaling closest to x = clip(round((v - center) / step), low, high).

        Read `center` and `step` back from the result for the values that it really uses.
        """
        middle = np.asarray(center, np.float64)
        # A step finer than float32 resolves at the centre would only magnify rounding.
        size = np.maximum(step, np.maximum(np.abs(middle) * 2.0**-22, 2.0**-90))
        fine = min(16, (1 << 15) // (high - low + 1))  # counts of v * 2^exponent to a step
        exponent = np.ceil(np.log2(fine / size)).astype(np.int64)
        gain = np.ceil((1 << GAIN_BITS) / np.ldexp(size, exponent)).astype(np.int64)
        origin = np.ldexp(middle, exponent) + (low - 0.5) * (1 << GAIN_BITS) / gain
        return cls(exponent, np.round(origin).astype(np.int64), gain, low, high)

    def __len__(self) -> int:
        return len(self.gain)

    @property
    def span(self) -> Ints:
        """The first count that reaches `high`, 1..65535."""
        return -(-((self.high - self.low) << GAIN_BITS) // self.gain)

    @property
    def step(self) -> Floats:
        """The size of one integer step, in each column's own units."""
        return np.ldexp((1 << GAIN_BITS) / self.gain, -self.exponent)

    @property
    def center(self) -> Floats:
        """The value in the middle of those that become 0."""
        return np.ldexp(self.origin, -self.exponent) + (0.5 - self.low) * self.step

    @property
    def lift(self) -> Ints:
        """The low bits of x that are always 0. Only the precise format has any."""
        return np.zeros_like(self.gain)

    @property
    def inverse(self) -> tuple[Ints, Ints, Ints]:
        """(slope, offset, exponent), for v = float32((x >> lift) * slope + offset) * 2^exponent.

        The integer stays within +-2^30.
        """
        reach = np.abs(self.center) + max(self.high, -self.low) * self.step
        exponent = np.maximum(np.frexp(reach)[1].astype(np.int64) - 29, -126)
        slope, offset = (np.round(np.ldexp(v, -exponent)) for v in (self.step, self.center))
        return slope.astype(np.int64), offset.astype(np.int64), exponent

    def stored(self) -> Stored:
        return {
            "exponent": self.exponent,
            "origin": self.origin,
            "gain": self.gain,
            "low": self.low,
            "high": self.high,
        }

    @classmethod
    def read(cls, fields: Fields) -> Self:
        exponent, origin, gain = map(fields.integer_array, ("exponent", "origin", "gain"))
        return cls(exponent, origin, gain, fields.integer("low"), fields.integer("high"))
