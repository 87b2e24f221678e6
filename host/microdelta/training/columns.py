"""Each column's centre and scale, found so that a glitch does not decide them."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import DTypeLike

from microdelta.training.activations import Array
from microdelta.training.outliers import LARGEST_VALUE, Bulk
from microdelta_firmware.errors import MicrodeltaError
from microdelta_firmware.model.scaling import Floats

SMALLEST_SCALE = 1e-24  # well above the smallest step that Scaling has
FINEST_SCALE = 2.0**-20  # of the centre: a board reads float32, which resolves little more


@dataclass(frozen=True, eq=False)
class Columns:
    """z = clip((value - center) / scale, -clip, clip), for each column."""

    center: Floats
    scale: Floats
    clip: float

    def __post_init__(self) -> None:
        alike = self.center.ndim == 1 and self.center.shape == self.scale.shape
        if not (alike and np.all(self.scale > 0) and 0 < self.clip <= LARGEST_VALUE):
            raise MicrodeltaError("Each column needs one centre and one scale above 0.")

    @classmethod
    def measure(
        cls, values: Array, clip: float, names: Sequence[str], covered: Array | None = None
    ) -> Self:
        """The mean and deviation of (rows, columns), widened so that only far values are clipped.

        The `covered` rows are not clipped, however far they are.
        """
        near = ~Bulk.of(values).far(values)
        ends = values[:0] if covered is None else np.array([covered.min(0), covered.max(0)])
        measured = np.array(
            [
                _center_and_scale(column[kept], also, clip)
                for column, kept, also in zip(values.T, near.T, ends.T, strict=True)
            ]
        )
        for name, (center, scale) in zip(names, measured, strict=True):
            if not abs(center) + scale < LARGEST_VALUE:
                raise MicrodeltaError(
                    f"Column {name!r} holds values beyond {LARGEST_VALUE:g}, which a board cannot "
                    "read. Use larger units, or name the value with --missing."
                )
        center, scale = measured.T.copy()
        return cls(center, scale, clip)

    def standardize(self, values: Array, kind: DTypeLike = np.float32) -> Array:
        """(rows, columns) in the user's units to deviations from the centre."""
        z = np.empty(values.shape, kind)
        with np.errstate(over="ignore"):
            np.subtract(values, self.center, out=z, casting="same_kind")
            z /= self.scale
        return np.clip(z, -self.clip, self.clip, out=z)

    def restore(self, z: Array) -> Array:
        """The way back, which saturates as a board's outputs do."""
        return np.clip(z, -self.clip, self.clip) * self.scale + self.center


def _center_and_scale(column: Array, covered: Array, clip: float) -> tuple[float, float]:
    values = np.clip(column.astype(np.float64), -LARGEST_VALUE, LARGEST_VALUE)
    if values.min() == values.max():
        return float(values[0]), abs(float(values[0])) or 1.0
    center = float(values.mean())
    reach = float(
        np.abs(np.append(values, covered.clip(-LARGEST_VALUE, LARGEST_VALUE)) - center).max()
    )
    return center, max(
        float(values.std()), reach / clip, abs(center) * FINEST_SCALE, SMALLEST_SCALE
    )
