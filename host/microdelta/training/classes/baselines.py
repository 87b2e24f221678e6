"""What a classifier has to beat: logistic regression, and the commonest class."""

from collections import deque
from dataclasses import replace

import numpy as np

from microdelta.training.floats import FloatLayer, output_error
from microdelta.training.minibatch import BATCH, batches, descend
from microdelta.training.patterns import Patterns, class_codes

LOGISTIC_STEPS = 400
LOGISTIC_RATE = 0.1
ROWS_PER_INPUT = 10  # with fewer, decorrelating would only magnify noise
LEAST_VARIANCE = 0.01  # a direction with less is magnified no further
LOGISTIC_DECAY = 0.01


def trivial(patterns: Patterns) -> FloatLayer:
    """A layer that ignores its inputs: the commonest class."""
    weights = np.zeros((patterns.outputs, patterns.x.shape[1]), np.float32)
    counts = np.bincount(patterns.y, minlength=patterns.outputs) + 1
    return FloatLayer(weights, np.log(counts / counts.mean(), dtype=np.float32), "softmax")


def logistic(patterns: Patterns) -> FloatLayer:
    """Fitted on decorrelated inputs: on sensors that move together, descent alone would stall."""
    x = patterns.x
    basis = np.eye(x.shape[1], dtype=np.float32)
    trust = 1 - LEAST_VARIANCE - ROWS_PER_INPUT * x.shape[1] / len(x)  # in the covariance
    if trust > 0:
        covariance = trust * (x.T.astype(np.float64) @ x) / len(x) + (1 - trust) * basis
        basis = np.linalg.inv(np.linalg.cholesky(covariance)).astype(np.float32)
    patterns = replace(patterns, x=x @ basis.T, codes=class_codes(patterns.outputs, 0, 1))
    source = batches(patterns, BATCH, np.random.default_rng(0))
    steps = descend(
        [trivial(patterns)], source, output_error, LOGISTIC_STEPS, LOGISTIC_RATE, LOGISTIC_DECAY
    )
    fitted = deque(steps, maxlen=1)[0][0]
    return replace(fitted, weights=fitted.weights @ basis)
