"""Named ranges, as a user gives them."""

from collections.abc import Mapping
from typing import Any, NamedTuple, Self

import numpy as np

from microdelta.quantize.layer import Format
from microdelta.training.columns import SMALLEST_SCALE
from microdelta.training.outliers import LARGEST_VALUE
from microdelta_firmware.errors import MicrodeltaError
from microdelta_firmware.model.scaling import Floats, Scaling

EDGE = 3**0.5  # values spread evenly over a range reach this many deviations from its middle
NARROWEST = 2.0**-8  # of a range's values: 16 bits of it are then within what a float32 resolves


class Ranges(NamedTuple):
    names: tuple[str, ...]
    low: Floats
    high: Floats

    @classmethod
    def of(cls, given: Mapping[str, Any], what: str) -> Self:
        if not isinstance(given, Mapping) or not given:
            raise MicrodeltaError(
                f"Give each {what} a name and a range, as --{what} NAME=LOW:HIGH."
            )
        low, high = np.transpose([_checked(what, *item) for item in given.items()])
        return cls(tuple(given), low, high)

    def scaling(self, form: Format) -> Scaling:
        """To integers whose real values are -EDGE and EDGE at the ends of each range."""
        step = (self.high - self.low) / (2 * EDGE) * form.unit
        return Scaling.around((self.low + self.high) / 2, step, form.low, form.high)


def _checked(what: str, name: Any, ends: Any) -> tuple[float, float]:
    if not isinstance(name, str) or not name.strip():
        raise MicrodeltaError(f"Each {what} needs a name, not {name!r}.")
    try:
        low, high = map(float, () if isinstance(ends, str) else ends)
    except (TypeError, ValueError):
        raise MicrodeltaError(
            f"The range of {name!r} must be two numbers, the lowest and the highest."
        ) from None
    if not (-LARGEST_VALUE < low < high < LARGEST_VALUE and high - low > SMALLEST_SCALE):
        raise MicrodeltaError(
            f"The range of {name!r} cannot be {low:g} to {high:g}. "
            f"Give the lowest value first and a higher one second, within +-{LARGEST_VALUE:g}."
        )
    if high - low < NARROWEST * max(abs(low), abs(high)):
        raise MicrodeltaError(
            f"The range of {name!r} is too narrow for a board's floats to resolve at {low:g}. "
            "Subtract a constant from it in your program, and give the range of what is left."
        )
    return low, high
