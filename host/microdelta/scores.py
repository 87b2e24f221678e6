"""The figures that say how good predictions are."""

from typing import Any

import numpy as np
from numpy.typing import NDArray


def accuracy(predicted: NDArray[Any], wanted: NDArray[Any]) -> float:
    return float(np.mean(predicted == wanted))


def max_error(predicted: NDArray[Any], wanted: NDArray[Any]) -> float:
    return float(np.abs(np.reshape(predicted, wanted.shape).astype(np.float64) - wanted).max())


def rmse(predicted: NDArray[Any], wanted: NDArray[Any]) -> float:
    """The root of the mean squared error over all outputs."""
    errors = np.reshape(predicted, wanted.shape).astype(np.float64) - wanted
    return float(np.sqrt(np.mean(np.square(errors))))


def auroc(normal: NDArray[Any], faulty: NDArray[Any]) -> float:
    """The chance that a faulty row scores above a normal one. A tie counts half."""
    ordered = np.sort(normal)
    below = np.searchsorted(ordered, faulty, "left") + np.searchsorted(ordered, faulty, "right")
    return float(below.mean() / (2 * len(normal)))
