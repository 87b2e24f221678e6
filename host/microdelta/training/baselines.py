"""What a network has to beat: a linear model and the trivial guess."""

from collections import deque
from dataclasses import replace

import numpy as np

from microdelta.training.activations import Array
from microdelta.training.floats import FloatLayer, output_error
from microdelta.training.minibatch import BATCH, batches, descend
from microdelta.training.patterns import Patterns, class_codes

MOST_ROWS = 50_000
LOGISTIC_STEPS = 400
LOGISTIC_RATE = 0.1
ROWS_PER_INPUT = 10  # with fewer, decorrelating would only magnify noise
LEAST_VARIANCE = 0.01  # a direction with less is magnified no further
LOGISTIC_DECAY = 0.01


def trivial(patterns: Patterns) -> FloatLayer:
    """A layer that ignores its inputs: the commonest class, or the mean."""
    weights = np.zeros((patterns.outputs, patterns.x.shape[1]), np.float32)
    if patterns.codes is None:
        return FloatLayer(weights, patterns.y.mean(axis=0), "linear")
    counts = np.bincount(patterns.y, minlength=patterns.outputs) + 1
    return FloatLayer(weights, np.log(counts / counts.mean(), dtype=np.float32), "softmax")


def linear(patterns: Patterns) -> FloatLayer:
    """Logistic regression for classes, ridge regression for quantities."""
    patterns = patterns.sample(MOST_ROWS)
    return _ridge(patterns) if patterns.codes is None else _logistic(patterns)


def _logistic(patterns: Patterns) -> FloatLayer:
    """Fitted on decorrelated inputs: on sensors that move together, descent alone would stall."""
    x = patterns.x
    basis = np.eye(x.shape[1], dtype=np.float32)
    trust = 1 - LEAST_VARIANCE - ROWS_PER_INPUT * x.shape[1] / len(x)  # in the covariance
    if trust > 0:
        covariance = trust * (x.T.astype(np.float64) @ x) / len(x) + (1 - trust) * basis
        basis = np.linalg.inv(np.linalg.cholesky(covariance)).astype(np.float32)
    patterns = Patterns(x @ basis.T, patterns.y, class_codes(patterns.outputs, 0, 1))
    source = batches(patterns, BATCH, np.random.default_rng(0))
    steps = descend(
        [trivial(patterns)], source, output_error, LOGISTIC_STEPS, LOGISTIC_RATE, LOGISTIC_DECAY
    )
    fitted = deque(steps, maxlen=1)[0][0]
    return replace(fitted, weights=fitted.weights @ basis)


def _ridge(patterns: Patterns) -> FloatLayer:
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
