"""One named part of what a model learns."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from microdelta_firmware.model.scaling import Ints


@dataclass(frozen=True, eq=False)
class StateField:
    """An array of little-endian integers, whose size is a multiple of 4 bytes.

    A kernel trusts its state, so one with a value outside low..high is refused.
    """

    name: str
    dtype: str
    shape: tuple[int, ...]  # () for a counter
    low: int | Ints  # for all values, or for each
    high: int | Ints
    start: ArrayLike = 0  # before anything is learned


def counter(name: str, high: int, low: int = 0, start: int = 0) -> StateField:
    return StateField(name, "<i4", (), low, high, start)


def within(values: Ints, low: int | Ints, high: int | Ints) -> bool:
    return bool(np.all((low <= values) & (values <= high)))
