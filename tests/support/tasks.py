"""Small simulated data sets."""

import numpy as np


def blobs(rows=120, labels=("a", "b", "c"), seed=0):
    """Well separated classes, in four columns of very different units."""
    rng = np.random.default_rng(seed)
    numbers = np.arange(rows) % len(labels)
    x = 6 * np.eye(4)[numbers] + rng.normal(0, 0.6, (rows, 4))
    return x * [1, 1000, 0.001, 5] + [0, 101325, 0, -40], np.array(labels, object)[numbers]


def plane(rows=150, seed=0):
    """A quantity near 500 that is linear in three columns, with noise of 0.1."""
    rng = np.random.default_rng(seed)
    x = rng.uniform(-1, 1, (rows, 3))
    return x * [1, 100, 0.01], x @ [3, -2, 1] + 500 + rng.normal(0, 0.1, rows)
