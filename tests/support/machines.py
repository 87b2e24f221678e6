"""A simulated machine, healthy or not."""

import numpy as np


def sensors(rows, columns, seed=0, shift=0.0):
    """Slow sensors at three speeds, with noise that differs from column to column."""
    rng = np.random.default_rng(seed)
    speed = rng.integers(3, size=(rows, 1))
    return shift + 10 * speed + rng.normal(size=(rows, columns)) * np.linspace(0.2, 2, columns)


def vibration(readings, seed=0, speed=0.2, wobble=0):
    """An accelerometer's three axes. A wobble shakes the second, slowly."""
    rng, time = np.random.default_rng(seed), np.arange(readings)[:, None]
    hum = np.sin(2 * np.pi * speed * time + [0, 1, 2]) * 1500 * speed
    slow = wobble * np.sin(2 * np.pi * time / 23) * [0, 1, 0]
    return np.round(hum + slow + rng.normal([0, 0, 8000], 60, (readings, 3)))
