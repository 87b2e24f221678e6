"""The default trainer: AdamW on small batches, with a rate that falls to zero."""

from collections.abc import Callable, Iterator, Sequence
from itertools import pairwise

import numpy as np
from numpy.typing import NDArray

from microdelta.training.activations import Array, activate
from microdelta.training.floats import FloatLayer, backward, flatten, forward
from microdelta.training.patterns import Patterns

RATE = 0.03
DEEP = 5  # with more layers, that rate can switch a whole layer off for good
MOMENTUM = 0.9
MEMORY = 0.99  # of the mean squared gradient
BATCH = 128
IDLE_SHARE = 0.01  # of the busiest hidden unit's effect
LARGE_ROWS = 100_000  # from here on, batches are larger
BATCHES_DRAWN = 32  # at a time, to spread the cost of picking rows

ErrorSignal = Callable[[str, Array, Array], Array]


def batch_size(rows: int) -> int:
    return min(rows, BATCH if rows < LARGE_ROWS else 4 * BATCH)


def steps(rows: int, epochs: int | None = None) -> int:
    """A run's length. By default small data is fitted sooner, and large data is seen twice."""
    if epochs:
        return -(-epochs * rows // batch_size(rows))
    return max(min(800 + rows // 4, 1600), 2 * rows // batch_size(rows))


def batches(
    patterns: Patterns, size: int, rng: np.random.Generator
) -> Iterator[tuple[Array, Array]]:
    """(x, d) without end. Each pass has every row, as often as it counts."""
    size = min(size, len(patterns))
    drawn = size * BATCHES_DRAWN
    order = np.empty(0, np.intp)
    while True:
        while len(order) < drawn:
            order = np.concatenate([order, _one_pass(patterns, rng)])
        block, order = patterns.take(order[:drawn]), order[drawn:]
        x, wanted = (part.reshape(BATCHES_DRAWN, size, -1) for part in (block.x, block.wanted))
        yield from zip(x, wanted, strict=True)


def _one_pass(patterns: Patterns, rng: np.random.Generator) -> NDArray[np.intp]:
    if patterns.weights is None:
        return rng.permutation(len(patterns))
    times = (patterns.row_weights + rng.random(len(patterns))).astype(np.intp)
    return rng.permutation(np.repeat(np.arange(len(patterns)), times))


def revived(
    layers: Sequence[FloatLayer], x: Array, rng: np.random.Generator
) -> tuple[FloatLayer, ...]:
    """A copy in which each hidden unit that does nothing on x has a fresh start.

    Weight decay and ReLU both leave such units, and no gradient brings them back.
    """
    _, layers = flatten(layers)
    for layer, after in pairwise(layers):
        output = activate(layer.activation, x @ layer.weights.T + layer.bias)
        effect = output.std(axis=0) * np.abs(after.weights).max(axis=0)
        idle = effect < IDLE_SHARE * effect.max()
        after.bias[:] += after.weights[:, idle] @ output[:, idle].mean(axis=0)
        after.weights[:, idle] = 0
        weights = rng.normal(0, x.shape[1] ** -0.5, (idle.sum(), x.shape[1])) * x.any(axis=0)
        layer.weights[idle] = weights
        # Each bends at one of the rows, so that it is on for some and off for others.
        layer.bias[idle] = -(weights * x[rng.integers(len(x), size=len(weights))]).sum(axis=1)
        x = activate(layer.activation, x @ layer.weights.T + layer.bias)
    return layers


def descend(
    layers: Sequence[FloatLayer],
    source: Iterator[tuple[Array, Array]],
    error: ErrorSignal,
    count: int,
    rate: float,
    decay: float,
) -> Iterator[tuple[FloatLayer, ...]]:
    """Train a copy of `layers` for `count` steps, and yield it after each."""
    parameters, layers = flatten(layers)
    change, changes = flatten(layers)
    mean, power, scratch = np.zeros((3, len(parameters)), parameters.dtype)
    for step, (x, wanted) in zip(range(1, count + 1), source, strict=False):
        seen, net = forward(layers, x)
        backward(layers, seen, error(layers[-1].activation, net, wanted), changes)
        # Both averages are kept as plain decayed sums; `size` holds every constant factor.
        mean *= MOMENTUM
        mean += change
        power *= MEMORY
        power += np.square(change, out=change)
        np.sqrt(power, out=scratch)
        scratch += 1e-6
        np.divide(mean, scratch, out=scratch)
        now = rate * (1 - (step - 1) / count)
        size = (1 - MOMENTUM) / (1 - MOMENTUM**step) * ((1 - MEMORY**step) / (1 - MEMORY)) ** 0.5
        scratch *= now * size
        parameters *= 1 - now * decay
        parameters += scratch
        if step % 128 == 0:  # a dead unit's numbers would turn subnormal, and slow every step
            for values in (parameters, mean, power):
                values[np.abs(values) < 1e-15] = 0
        yield layers
