"""Two ways to lose less to 8-bit weights, neither of which costs a board anything."""

from dataclasses import replace
from itertools import pairwise

import numpy as np

from microdelta.training.activations import Array
from microdelta.training.floats import FloatNetwork, flatten, forward
from microdelta_firmware.model.scaling import Floats, Ints

BLOCK = 128  # inputs that make up for each other; the work grows with its cube
# Added to every input's variance, as a share of the mean. Inputs that moved together in training
# may part later, and then weights that lean on each other too hard would show it.
DAMPING = 0.05
MOST_GAIN = 4  # a unit that was quiet in training may not stay so


def compensated(weights: Floats, x: Ints, top: int) -> Floats:
    """Weights (units, inputs), in steps, moved so that rounding each to the nearest costs least.

    Inputs are rounded in turn, and those still to come take up each error as far as they can
    predict that input on the rows `x`. A weight stays within +-`top`.
    """
    weights = weights.copy()
    variance = x.var(axis=0)
    order = np.argsort(-variance, kind="stable")[: np.count_nonzero(variance)]
    for start in range(0, len(order), BLOCK):
        inputs = order[start : start + BLOCK]
        covariance = np.atleast_2d(np.cov(x[:, inputs].T, bias=True))
        covariance += DAMPING * variance[inputs].mean() * np.eye(len(inputs))
        factor = np.linalg.cholesky(np.linalg.inv(covariance))
        block = weights[:, inputs].T
        for turn, column in enumerate(block):
            column.clip(-top, top, out=column)
            shares = factor[turn + 1 :, turn] / factor[turn, turn]
            block[turn + 1 :] -= np.outer(shares, column - np.round(column))
        weights[:, inputs] = block.T
    return weights


def balanced(floats: FloatNetwork, readings: Array) -> FloatNetwork:
    """The same function, with each quiet ReLU unit as loud as its layer's ranges allow.

    A layer has one step for its weights and one for its outputs, which its largest ones set.
    """
    seen, _ = forward(floats.layers, floats.inputs.standardize(readings))
    _, layers = flatten(floats.layers)
    for (layer, after), output in zip(pairwise(layers), seen[1:], strict=True):
        sizes = np.array([output.max(axis=0), np.abs(layer.weights).max(axis=1)])
        if layer.activation == "relu" and sizes.max(axis=1).all():
            used = (sizes / sizes.max(axis=1, keepdims=True)).max(axis=0)
            gain = 1 / np.maximum(used, 1 / MOST_GAIN)
            layer.weights[:] *= gain[:, None]
            layer.bias[:] *= gain
            after.weights[:] /= gain
    return replace(floats, layers=layers)
