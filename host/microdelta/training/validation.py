"""Which rows to hold out. Neighbouring rows of a sensor are alike, so they go or stay together."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from microdelta.data import Dataset
from microdelta.training.aims import aim_of
from microdelta.training.stretches import Mask
from microdelta_firmware.model.scaling import Ints

MIN_ROWS = 20


@dataclass(frozen=True, eq=False)
class Split:
    """Row numbers to train on and to score on."""

    training: NDArray[np.intp]
    held: NDArray[np.intp]
    method: str  # what was held out, in words

    @property
    def in_order(self) -> bool:
        """Whether every held row comes after every training row."""
        return bool(self.training[-1] < self.held[0])

    def among(self, kept: Mask) -> "Split | None":
        """The same split of the `kept` rows, by their new numbers."""
        numbers = np.cumsum(kept) - 1
        training, held = (numbers[rows[kept[rows]]] for rows in (self.training, self.held))
        return Split(training, held, self.method) if len(training) and len(held) else None


def split(dataset: Dataset, overlap: int = 0) -> Split | None:
    """The rows that come last, or None if there are too few to spare any.

    Rows of one recording that are within `overlap` of each other share readings, so those
    beside a held-out row are not trained on.
    """
    if len(dataset) < MIN_ROWS:
        return None
    held, method = aim_of(dataset).hold(dataset)
    training = ~_beside(held, dataset.recording, overlap)
    if not (held.any() and training.any()):
        return None
    return Split(np.flatnonzero(training), np.flatnonzero(held), method)


def _beside(held: Mask, recording: Ints, overlap: int) -> Mask:
    """The held rows, and those of the same recording within `overlap` of one."""
    if not overlap:
        return held
    rows = np.arange(len(held))
    first = np.maximum(rows - overlap, np.searchsorted(recording, recording, "left"))
    end = np.minimum(rows + overlap + 1, np.searchsorted(recording, recording, "right"))
    before = np.concatenate([[0], np.cumsum(held)])
    near: Mask = before[end] > before[first]
    return near
