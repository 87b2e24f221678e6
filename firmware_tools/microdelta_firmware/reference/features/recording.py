"""What every kind of features starts from."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from microdelta_firmware.model.scaling import Ints


class Recording:
    """Of scaled readings (..., readings, channels). Its arrays are (..., channels, readings)."""

    def __init__(self, readings: Ints) -> None:
        self.x = np.ascontiguousarray(np.swapaxes(readings, -1, -2))
        self.count: int = self.x.shape[-1]
        self.level: Ints = (self.x.sum(axis=-1) + self.count // 2) // self.count
        self.deviations: Ints = self.x - self.level[..., None]

    def in_a_row(self, features: Ints) -> Ints:
        """(..., channels, any more axes) as (..., features)."""
        return features.reshape(*self.x.shape[:-2], -1)


def magnitude(real: NDArray[Any], imaginary: NDArray[Any]) -> NDArray[Any]:
    """Of two sizes, their hypotenuse to within 7%."""
    result: NDArray[Any] = np.maximum(real, imaginary) + ((3 * np.minimum(real, imaginary)) >> 3)
    return result
