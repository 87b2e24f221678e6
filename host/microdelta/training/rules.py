"""The plain rules of The Mechatronics Handbook (CRC Press, 2002), equations 32.20 to 32.26.

All three are  change = c x E,  and differ only in the error E at the outputs.
"""

from collections.abc import Iterator, Sequence

import numpy as np

from microdelta.training.activations import Array
from microdelta.training.floats import FloatLayer, backward, flatten, forward, output_error
from microdelta.training.minibatch import ErrorSignal
from microdelta.training.patterns import Patterns

BLOCK = 4096  # patterns held in memory at a time

# The largest f', which decides how large a constant the rule can bear.
STEEPEST = {"unipolar": 0.25, "bipolar": 0.5}


def lms_error(activation: str, net: Array, wanted: Array) -> Array:
    """d - net, whatever the activation."""
    return wanted - net


# The delta rule is backpropagation with no hidden layer to carry the error back to.
ERRORS: dict[str, ErrorSignal] = {"lms": lms_error, "delta": output_error, "backprop": output_error}


def incremental(
    layers: Sequence[FloatLayer], patterns: Patterns, rule: str, c: float, order: Iterator[int]
) -> Iterator[tuple[FloatLayer, ...]]:
    """32.25: change a copy of `layers` after each pattern in `order`, and yield it."""
    parameters, layers = flatten(layers)
    change, changes = flatten(layers)
    for row in order:
        wanted = patterns.y[row] if patterns.codes is None else patterns.codes[patterns.y[row]]
        seen, net = forward(layers, patterns.x[row : row + 1])
        backward(layers, seen, c * ERRORS[rule](layers[-1].activation, net, wanted), changes)
        parameters += change
        yield layers


def cumulative(
    layers: Sequence[FloatLayer], patterns: Patterns, rule: str, c: float
) -> Iterator[tuple[FloatLayer, ...]]:
    """32.24: change a copy of `layers` by the sum over all patterns, and yield it, without end."""
    parameters, layers = flatten(layers)
    change, changes = flatten(layers)
    rows = np.arange(len(patterns))
    blocks = [patterns.take(rows[start : start + BLOCK]) for start in rows[::BLOCK]]
    while True:
        total = np.zeros_like(change)
        for block in blocks:
            seen, net = forward(layers, block.x)
            backward(layers, seen, ERRORS[rule](layers[-1].activation, net, block.wanted), changes)
            total += change
        parameters += c * total
        yield layers


def incremental_epochs(rows: int) -> int:
    """The default: about 40,000 changes, and every pattern at least once."""
    return min(-(-40_000 // rows), 2000)


def cumulative_epochs(rows: int) -> int:
    """The default. An epoch is one change, so this rule needs many however large the data is."""
    return min(max(5_000_000 // rows, 100), 3000)


def shuffled(rows: int, rng: np.random.Generator) -> Iterator[int]:
    """Row numbers without end, in a new order each epoch: a file may be sorted by class."""
    while True:
        yield from rng.permutation(rows).tolist()


def stable_constant(
    layers: Sequence[FloatLayer], patterns: Patterns, rule: str, update: str
) -> float:
    """A constant c that is well inside the range where the rule converges on these patterns."""
    seen, _ = forward(layers, patterns.sample(1024).x)
    slope = 1.0 if rule == "lms" else STEEPEST.get(layers[-1].activation, 1.0)
    # The error's curvature, taken as if each layer fed the outputs directly.
    with_bias = [np.column_stack([x, np.ones(len(x))]) for x in seen]
    # That overstates it for a hidden layer, whose error comes through small weights and slopes.
    boldness = 1 if len(layers) == 1 else 3 if layers[0].activation in STEEPEST else 1.5
    if update == "cumulative":
        curvature = sum(np.linalg.norm(x, 2) ** 2 / len(x) for x in with_bias) * len(patterns)
        return float(min(boldness, 2) / (curvature * slope**2))
    energy = np.square(np.hstack(with_bias)).sum(axis=1)
    # A constant c never settles, so the more patterns there are to disagree, the smaller it is.
    share = np.clip(4 / np.sqrt(len(patterns)), 0.02, 0.25)
    usual = share * min(len(layers), 2) / energy.mean()
    return float(boldness * min(usual, 1 / energy.max()) / slope**2)  # no row overshoots
