"""A few rows that stand for a whole training set, for a board to replay."""

import numpy as np

from microdelta.training.activations import Array
from microdelta.training.clusters import refined
from microdelta.training.patterns import spread
from microdelta_firmware.model.scaling import Floats, Ints

ROUNDS = 8
ROWS_PER_CENTRE = 100


def prototypes(x: Ints, y: Ints, weight: Array, count: int) -> tuple[Ints, Ints]:
    """At most `count` rows and their classes, shared evenly: each class's weighted k-means."""
    present = np.unique(y)
    centres = []
    for place, label in enumerate(present):
        rows = np.flatnonzero(y == label)
        share = min((count + place) // len(present), len(rows))
        rows = rows[spread(len(rows), ROWS_PER_CENTRE * share)]
        centres.append(_centres(x[rows].astype(np.float64), weight[rows], share))
    classes = np.repeat(present, [len(each) for each in centres])
    return np.round(np.concatenate(centres)).astype(np.int64), classes.astype(np.int64)


def _centres(x: Floats, weight: Array, count: int) -> Floats:
    centres: Floats = x[np.linspace(0, len(x) - 1, count).astype(np.intp)]
    return refined(x, centres, weight, ROUNDS)[0] if count else centres
