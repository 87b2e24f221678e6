"""Rows gathered around a few centres."""

import numpy as np

from microdelta.training.activations import Array
from microdelta_firmware.model.scaling import Floats, Ints

ROUNDS = 8


def clusters(rows: Floats, count: int, seed: int) -> tuple[Floats, Ints]:
    """At most `count` centres by k-means, and each row's. Far rows are likelier to start one."""
    random = np.random.default_rng(seed)
    centres = [rows[random.integers(len(rows))]]
    squares = np.square(rows - centres[0]).sum(axis=1)
    while len(centres) < count and squares.any():
        centres.append(rows[random.choice(len(rows), p=squares / squares.sum())])
        squares = np.minimum(squares, np.square(rows - centres[-1]).sum(axis=1))
    return refined(rows, np.array(centres), np.ones(len(rows)), ROUNDS)


def refined(rows: Floats, centres: Floats, weight: Array, rounds: int) -> tuple[Floats, Ints]:
    """Move each centre to the weighted mean of the rows that are nearest to it, again and again."""
    for _ in range(rounds):
        nearest = (np.square(centres).sum(axis=1) - 2 * rows @ centres.T).argmin(axis=1)
        members = (nearest == np.arange(len(centres))[:, None]) * weight
        mass = members.sum(axis=1, keepdims=True)
        np.divide(members @ rows, mass, out=centres, where=mass > 0)
    return centres, nearest
