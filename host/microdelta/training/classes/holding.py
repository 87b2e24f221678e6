"""Which rows of a classifier's data to hold out."""

import numpy as np

from microdelta.data import Dataset
from microdelta.training.stretches import Mask, tail, tail_name

MIN_CLASS_ROWS = 3


def hold(dataset: Dataset) -> tuple[Mask, str]:
    assert dataset.y is not None
    counts = np.bincount(dataset.y)
    held, whole = tail(dataset.recording)
    held_counts = np.bincount(dataset.y[held], minlength=len(counts))
    common = counts >= MIN_CLASS_ROWS
    if np.all(2 * held_counts <= counts) and np.all(held_counts[common] >= 0.05 * counts[common]):
        return held, tail_name(whole)
    # The classes came one after another, or some are rare: each gives up its own end.
    held[:], whole = False, True
    for rows in np.split(np.argsort(dataset.y, kind="stable"), np.cumsum(counts)[:-1]):
        if len(rows) >= MIN_CLASS_ROWS:
            held[rows], in_recordings = tail(dataset.recording[rows])
            whole &= in_recordings
    return held, f"{tail_name(whole)} of each class"
