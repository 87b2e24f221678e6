"""Choosing a window's features by cross-validation."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from microdelta.data.dataset import Dataset
from microdelta.windows import menu, tones
from microdelta.windows.features import rows
from microdelta_firmware.model.features import Tones
from microdelta_firmware.model.scaling import Floats, Ints
from microdelta_firmware.model.window import Window

FOLDS = 3
RIDGE = 0.1
NEGLIGIBLE = 0.002  # of the answers' variance: under it, one error is as good as another


def classes_of(windows: Dataset) -> Ints:
    if windows.labels is None or windows.y is None:
        return np.zeros(len(windows), np.int64)
    return windows.y


def choose(window: Window, sample: Dataset, scaled: Sequence[Ints]) -> Window:
    """With the offer that does best on held-out windows of the sample, which is sorted by class."""
    assert sample.y is not None
    wanted = _standard(sample.y) if sample.labels is None else np.eye(len(sample.labels))[sample.y]
    offers = menu.offers(int(np.median([len(each) for each in scaled])), window.channels)
    kinds = dict.fromkeys(kind for offer in offers for kind in offer.kinds)
    table = rows(replace(window, kinds=tuple(kinds)), sample.x)
    ends = np.cumsum([kind.count(window.channels) for kind in kinds])
    columns = dict(zip(kinds, np.hsplit(_standard(table), ends[:-1]), strict=True))
    all_tones, levels = tones.candidates(scaled)

    errors = np.full(len(offers), NEGLIGIBLE * np.sum((wanted - wanted.mean(axis=0)) ** 2) + 1e-9)
    # Each fold is a stretch of each class, and its tones are chosen without it.
    classes = classes_of(sample)
    folds = (np.arange(len(classes)) - np.searchsorted(classes, classes)) * FOLDS
    folds //= np.bincount(classes)[classes]
    for fold in np.unique(folds) if folds.any() else ():
        fitting = folds != fold
        chosen = levels[:, tones.choose(levels[fitting], wanted[fitting], window.channels)]
        for index, offer in enumerate(offers):
            parts = [columns[kind] for kind in offer.kinds] + [_standard(chosen)] * offer.with_tones
            errors[index] += _held_out_error(np.hstack(parts), wanted, fitting)
    best = offers[(errors * [offer.handicap for offer in offers]).argmin()]
    if not best.with_tones:
        return replace(window, kinds=best.kinds)
    picked = Tones(all_tones[tones.choose(levels, wanted, window.channels)])
    return replace(window, kinds=(*best.kinds, picked))


def _standard(table: Floats) -> Floats:
    result: Floats = (table - table.mean(axis=0)) / (table.std(axis=0) + 1e-30)
    return result


def _held_out_error(table: Floats, wanted: Floats, fitting: NDArray[np.bool_]) -> float:
    """The squared error of a kernel ridge regression on the rows that it was not fitted to.

    It stands in for the network: not linear either, and fitted in one step.
    """
    squares = np.sum(table**2, axis=1)
    distances = squares[:, None] + squares[fitting] - 2 * table @ table[fitting].T
    kernel = np.exp(-distances / (2 * table.shape[1]))
    wanted = wanted - wanted[fitting].mean(axis=0)
    weights = np.linalg.solve(kernel[fitting] + RIDGE * np.eye(kernel.shape[1]), wanted[fitting])
    return float(np.sum((kernel[~fitting] @ weights - wanted[~fitting]) ** 2))
