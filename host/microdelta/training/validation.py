"""Which rows to hold out. Neighbouring rows of a sensor are alike, so they go or stay together."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from microdelta.data import Dataset
from microdelta.training.patterns import spread
from microdelta_firmware.model.scaling import Ints

HELD_SHARE = 0.2
RECORDING_SHARES = (0.08, 0.5)  # what may be held out in order to keep recordings whole
MIN_ROWS = 20
MIN_CLASS_ROWS = 3
SWEEP_STRETCHES = 10
SWEEP_CORRELATION = 0.995

Mask = NDArray[np.bool_]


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


def split(dataset: Dataset, overlap: int = 0) -> Split | None:
    """The rows that come last, or None if there are too few to spare any.

    Rows of one recording that are within `overlap` of each other share readings, so those
    beside a held-out row are not trained on.
    """
    if len(dataset) < MIN_ROWS:
        return None
    held, method = _hold_quantities(dataset) if dataset.labels is None else _hold_classes(dataset)
    training = ~_beside(held, dataset.recording, overlap)
    if not (held.any() and training.any()):
        return None
    return Split(np.flatnonzero(training), np.flatnonzero(held), method)


def _tail(recording: Ints) -> tuple[Mask, bool]:
    """About the last fifth of the rows, and whether that is whole recordings."""
    rows = len(recording)
    starts = np.flatnonzero(np.diff(recording)) + 1
    shares = 1 - starts / rows
    fitting = (shares >= RECORDING_SHARES[0]) & (shares <= RECORDING_SHARES[1])
    if not fitting.any():
        return np.arange(rows) >= rows - max(1, round(HELD_SHARE * rows)), False
    nearest = np.abs(shares[fitting] - HELD_SHARE).argmin()
    return np.arange(rows) >= starts[fitting][nearest], True


def _named(whole: bool) -> str:
    return "the last recordings" if whole else "the last rows"


def _hold_quantities(dataset: Dataset) -> tuple[Mask, str]:
    if _is_sweep(dataset):
        # Its end is a range that no other row covers, which says nothing about later data.
        place = np.arange(len(dataset)) * SWEEP_STRETCHES / len(dataset) % 1
        return np.abs(place - 0.5) < HELD_SHARE / 2, "stretches along the sorted rows"
    held, whole = _tail(dataset.recording)
    return held, _named(whole)


def _is_sweep(dataset: Dataset) -> bool:
    """Whether the file is sorted by an input or a target, as a calibration run is."""
    assert dataset.y is not None
    rows = spread(len(dataset), 1000)
    columns = np.column_stack([dataset.x[rows], dataset.y[rows]])
    ranks = [np.searchsorted(np.sort(column), column) for column in columns.T]
    return any(
        abs(np.corrcoef(rank, rows)[0, 1]) > SWEEP_CORRELATION for rank in ranks if rank.any()
    )


def _hold_classes(dataset: Dataset) -> tuple[Mask, str]:
    assert dataset.y is not None
    counts = np.bincount(dataset.y)
    held, whole = _tail(dataset.recording)
    held_counts = np.bincount(dataset.y[held], minlength=len(counts))
    common = counts >= MIN_CLASS_ROWS
    if np.all(2 * held_counts <= counts) and np.all(held_counts[common] >= 0.05 * counts[common]):
        return held, _named(whole)
    # The classes came one after another, or some are rare: each gives up its own end.
    held[:], whole = False, True
    for rows in np.split(np.argsort(dataset.y, kind="stable"), np.cumsum(counts)[:-1]):
        if len(rows) >= MIN_CLASS_ROWS:
            held[rows], in_recordings = _tail(dataset.recording[rows])
            whole &= in_recordings
    return held, f"{_named(whole)} of each class"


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
