"""Rows gathered around a few centres."""

import numpy as np

from microdelta.training.activations import Array
from microdelta_firmware.model.scaling import Floats, Ints

ROUNDS = 8
BLOCK_ROWS = 512  # whose distances stay in the cache


def clusters(rows: Floats, count: int, seed: int) -> tuple[Floats, Ints]:
    """At most `count` centres by k-means, and each row's. Far rows are likelier to start one."""
    random = np.random.default_rng(seed)
    centres = [rows[random.integers(len(rows))]]
    columns = np.ascontiguousarray(rows.T)  # NumPy sums along a short axis slowly
    squares = np.square(columns - centres[0][:, None]).sum(axis=0)
    while len(centres) < count and squares.any():
        centres.append(rows[random.choice(len(rows), p=squares / squares.sum())])
        squares = np.minimum(squares, np.square(columns - centres[-1][:, None]).sum(axis=0))
    return refined(rows, np.array(centres), np.ones(len(rows)), ROUNDS)


def refined(rows: Floats, centres: Floats, weight: Array, rounds: int) -> tuple[Floats, Ints]:
    """Move each centre to the weighted mean of the rows that are nearest to it, again and again."""
    blocks, weighted = np.array_split(rows, 1 + len(rows) // BLOCK_ROWS), rows.T * weight
    for _ in range(rounds):
        sizes, pulls = np.square(centres).sum(axis=1), -2 * centres.T
        nearest = np.concatenate([(block @ pulls + sizes).argmin(axis=1) for block in blocks])
        mass = np.bincount(nearest, weight, len(centres))[:, None]
        sums = np.transpose([np.bincount(nearest, column, len(centres)) for column in weighted])
        np.divide(sums, mass, out=centres, where=mass > 0)
    return centres, nearest
