"""The one figure that says how good predictions are."""

from typing import Any

import numpy as np
from numpy.typing import NDArray


def metric(classify: bool) -> str:
    return "accuracy" if classify else "rmse"


def score(predicted: NDArray[Any], wanted: NDArray[Any], classify: bool) -> float:
    """The share of right labels, or the root of the mean squared error over all outputs."""
    if classify:
        return float(np.mean(predicted == wanted))
    errors = np.reshape(predicted, wanted.shape).astype(np.float64) - wanted
    return float(np.sqrt(np.mean(np.square(errors))))
