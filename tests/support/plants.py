"""A simulated plant with a memory, and a model of it."""

import functools

import numpy as np

import microdelta


def plant(rows=600, seed=0, noise=0.0):
    """(u, y): a resonance behind a soft limit, driven by random levels."""
    rng = np.random.default_rng(seed)
    u, y = np.repeat(rng.uniform(-2, 2, rows), 3)[:rows], np.zeros(rows)
    for row in range(2, rows):
        y[row] = 1.4 * y[row - 1] - 0.6 * y[row - 2] + 0.3 * np.tanh(u[row - 1])
    return u[:, None], 20 + y + rng.normal(0, noise, rows)


@functools.cache
def _trained():
    return microdelta.train(*plant(noise=0.002), lags=2, hidden=4).to_bytes()


def plant_model():
    return microdelta.Model.from_bytes(_trained())
