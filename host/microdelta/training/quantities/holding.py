"""Which rows of a regression's data to hold out."""

import numpy as np

from microdelta.data import Dataset
from microdelta.training.patterns import spread
from microdelta.training.stretches import HELD_SHARE, Mask, tail, tail_name

FOLDS = 5
SCATTERED_ROWS = 20  # fewer are a table of points, and no log
SWEEP_STRETCHES = 10
SWEEP_CORRELATION = 0.995


def hold(dataset: Dataset) -> tuple[Mask, str]:
    """A rare event that no other row comes near stays in, or no trial could learn it."""
    assert dataset.y is not None
    held, method = _stretches(dataset)
    low, high = dataset.y[~held].min(axis=0), dataset.y[~held].max(axis=0)
    beyond = np.any((dataset.y < 2 * low - high) | (dataset.y > 2 * high - low), axis=1)
    return (held & ~beyond if 2 * beyond.sum() < held.sum() else held), method


def _stretches(dataset: Dataset) -> tuple[Mask, str]:
    if _is_sweep(dataset):
        # Its end is a range that no other row covers, which says nothing about later data.
        place = np.arange(len(dataset)) * SWEEP_STRETCHES / len(dataset) % 1
        return np.abs(place - 0.5) < HELD_SHARE / 2, "stretches along the sorted rows"
    held, whole = tail(dataset.recording)
    return held, tail_name(whole)


def folds(dataset: Dataset) -> list[Mask]:
    """Rows to hold out in turn, where they are too few for one stretch to tell."""
    rows = np.arange(len(dataset))
    scattered = len(rows) < SCATTERED_ROWS or _is_sweep(dataset)
    fold = rows % FOLDS if scattered else rows * FOLDS // len(rows)
    # A line would win at the ends of a short table, just because nothing there shows the bend.
    if scattered and len(rows) > FOLDS:
        assert dataset.y is not None
        fold[[dataset.y[:, 0].argmin(), dataset.y[:, 0].argmax()]] = -1
    return [fold == each for each in range(FOLDS) if each in fold]


def _is_sweep(dataset: Dataset) -> bool:
    """Whether the file is sorted by an input or a target, as a calibration run is."""
    assert dataset.y is not None
    rows = spread(len(dataset), 1000)
    columns = np.column_stack([dataset.x[rows], dataset.y[rows]])
    ranks = [np.searchsorted(np.sort(column), column) for column in columns.T]
    return any(
        abs(np.corrcoef(rank, rows)[0, 1]) > SWEEP_CORRELATION for rank in ranks if rank.any()
    )
