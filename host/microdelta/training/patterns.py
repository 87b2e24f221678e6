"""Training rows as the network sees them."""

from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from microdelta.training.activations import Array
from microdelta_firmware.model.scaling import Floats


@dataclass(frozen=True, eq=False)
class Patterns:
    """Standardized inputs, with the desired output d for each."""

    x: Array  # (rows, inputs)
    y: NDArray[Any]  # class numbers (rows,), or standardized quantities (rows, outputs)
    codes: Array | None = None  # (classes, classes): each class's d. A table saves memory
    weights: Floats | None = None  # (classes,): how much a row of each counts; None if all alike

    def __len__(self) -> int:
        return len(self.x)

    @property
    def outputs(self) -> int:
        return int(self.y.shape[1] if self.codes is None else len(self.codes))

    @property
    def wanted(self) -> Array:
        """d, as (rows, outputs)."""
        return self.y if self.codes is None else self.codes.take(self.y, axis=0)

    @property
    def row_weights(self) -> Floats:
        """How much each row counts, with a mean of 1."""
        weights = np.ones(len(self)) if self.weights is None else self.weights[self.y]
        return np.asarray(weights / weights.mean())

    def take(self, rows: NDArray[np.intp]) -> Self:
        return replace(self, x=self.x.take(rows, axis=0), y=self.y.take(rows, axis=0))

    def sample(self, most: int) -> Self:
        return self if len(self) <= most else self.take(spread(len(self), most))


def spread(rows: int, most: int) -> NDArray[np.intp]:
    """At most `most` row numbers, rising, the same every time and in step with no period."""
    if rows <= most:
        return np.arange(rows)
    return np.sort(np.random.default_rng(0).choice(rows, most, replace=False))


def class_codes(classes: int, off: float, on: float) -> Array:
    return np.where(np.eye(classes, dtype=bool), on, off).astype(np.float32)
