"""Each activation in floating point, beside its derivative."""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

Array = NDArray[np.floating[Any]]


class Activation(NamedTuple):
    output: Callable[[Array], Array]  # o = f(net)
    slope: Callable[[Array], Array | NDArray[np.bool_] | float]  # f', given o


ACTIVATIONS = {
    "relu": Activation(lambda net: np.maximum(net, 0), lambda o: o > 0),
    "linear": Activation(lambda net: net, lambda o: 1.0),
    # 1 / (1 + e^-net), in a form that cannot overflow. Its slope is equation 32.22.
    "unipolar": Activation(lambda net: 0.5 + 0.5 * np.tanh(0.5 * net), lambda o: o * (1 - o)),
    # Its slope is equation 32.23.
    "bipolar": Activation(lambda net: np.tanh(0.5 * net), lambda o: 0.5 * (1 - o * o)),
    "hard_unipolar": Activation(lambda net: np.where(net >= 0, 1.0, 0.0), lambda o: 0.0),
    "hard_bipolar": Activation(lambda net: np.where(net >= 0, 1.0, -1.0), lambda o: 0.0),
}


def softmax(net: Array) -> Array:
    """Probabilities along the last axis."""
    # NumPy reduces many short rows several times faster when they are stored as columns.
    odds = np.array(net.T, order="C")
    odds -= odds.max(axis=0)
    np.exp(odds, out=odds)
    odds /= odds.sum(axis=0)
    return odds.T


def activate(activation: str, net: Array) -> Array:
    return softmax(net) if activation == "softmax" else ACTIVATIONS[activation].output(net)
