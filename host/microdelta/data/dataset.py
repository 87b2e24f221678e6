"""Rows that are ready for a network."""

from dataclasses import dataclass, field, replace
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from microdelta.data.conventions import Conventions
from microdelta_firmware.model.scaling import Floats, Ints

Label = int | str


@dataclass(frozen=True, eq=False)
class Dataset:
    """Complete rows of finite numbers, in the order that they were recorded."""

    x: Floats  # (rows, inputs), in the sensors' own units
    y: NDArray[Any] | None  # indices into `labels` (rows,), or quantities (rows, targets)
    inputs: tuple[str, ...]
    targets: tuple[str, ...]
    labels: tuple[Label, ...] | None  # None for regression
    recording: Ints  # (rows,), rising: no window may span two
    source: Ints  # (rows,), the number of the file
    missing: tuple[str, ...] = ()  # the values that stood for no reading
    notes: tuple[str, ...] = ()  # what was decided or left out, for the user to read
    conventions: Conventions = field(default_factory=Conventions)

    def __len__(self) -> int:
        return len(self.x)

    @property
    def answers(self) -> Any:
        """`y` as users write it: the labels themselves (rows,), or quantities (rows, targets)."""
        return (
            self.y
            if self.labels is None or self.y is None
            else np.array(self.labels, object)[self.y]
        )

    def take(self, rows: slice | NDArray[Any]) -> Self:
        """These rows only, with the same columns and labels."""
        return replace(
            self,
            x=self.x[rows],
            y=None if self.y is None else self.y[rows],
            recording=self.recording[rows],
            source=self.source[rows],
        )
