"""What a regression has to beat: ridge regression, and the mean."""

import numpy as np

from microdelta.training.activations import Array
from microdelta.training.floats import FloatLayer
from microdelta.training.patterns import Patterns


def trivial(patterns: Patterns) -> FloatLayer:
    """A layer that ignores its inputs."""
    weights = np.zeros((patterns.outputs, patterns.x.shape[1]), np.float32)
    return FloatLayer(weights, patterns.y.mean(axis=0), "linear")


def ridge(patterns: Patterns) -> FloatLayer:
    x, y = patterns.x.astype(np.float64), patterns.y.astype(np.float64)
    center = x.mean(axis=0)
    x -= center
    (rows, inputs), gram, moments = x.shape, x.T @ x, x.T @ y

    def solve(penalty: float) -> Array:
        return np.linalg.solve(gram + (penalty + 1e-6) * np.eye(inputs), moments).T

    penalty = 1.0
    if rows >= 2 * inputs:  # the less noise a free fit leaves, the less need there is to shrink
        left = np.mean(np.square(y - y.mean(axis=0) - x @ solve(0).T))
        penalty = min(10 * float(left) * rows / max(rows - inputs - 1, 1), 1)
    weights = solve(penalty)
    bias = y.mean(axis=0) - weights @ center
    return FloatLayer(weights.astype(np.float32), bias.astype(np.float32), "linear")
