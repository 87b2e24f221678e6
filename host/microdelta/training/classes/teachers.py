"""A rare class's border, found by deep networks and then taught to the small one.

A few hundred faults are too few for one hidden layer to find corners such as "hot and slow, or
worn and loaded". Deeper networks find them, and can answer for any number of made-up rows.
"""

from collections import deque
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from microdelta.training.activations import Array, softmax
from microdelta.training.floats import FloatLayer, forward, output_error, random_layers
from microdelta.training.minibatch import BATCH, RATE, batches, descend, revived
from microdelta.training.patterns import Patterns

LEAST_ROWS = 30  # of the rarest class
MOST_INPUTS = 32  # with more, made-up rows do not cover the space around the real ones
WELL_FOUND = 0.1  # mistakes on the training rows, for each row outside the commonest class
MOST_ROWS = 50_000

TEACHERS = 3
TEACHER_UNITS = (32, 32, 16)
TEACHER_STEPS, TEACHER_DECAY = 2400, 0.1
PUPIL_STEPS, PUPIL_DECAY = 5000, 0.005
MADE_UP_ROWS = 40_000
SPREAD = 0.3  # of a made-up row around its real one, in decorrelated deviations
# A row is copied by the square of the teachers' belief that it is not of the commonest class.
BELIEFS = 0.06, 0.4
LEAST_VARIANCE = 0.03  # a direction with less is magnified no further

Layers = tuple[FloatLayer, ...]


def could_help(layers: Sequence[FloatLayer], patterns: Patterns) -> bool:
    counts = np.bincount(patterns.y, minlength=patterns.outputs)
    if len(layers) == 1 or counts.min() < LEAST_ROWS or patterns.x.shape[1] > MOST_INPUTS:
        return False
    mistakes = np.sum(forward(layers, patterns.x)[1].argmax(axis=1) != patterns.y)
    return bool(mistakes > WELL_FOUND * (len(patterns) - counts.max()))


def taught(layers: Layers, patterns: Patterns, rng: np.random.Generator) -> Layers:
    """`layers`, trained on to answer as the teachers do in and around the rows."""
    basis = _decorrelating(patterns.x)
    patterns = replace(patterns, x=patterns.x @ basis)
    shape = [len(basis), *TEACHER_UNITS, patterns.outputs]
    kinds = ["relu"] * len(TEACHER_UNITS) + ["softmax"]
    teachers = [
        _fitted(random_layers(shape, kinds, rng), patterns, TEACHER_STEPS, TEACHER_DECAY, rng)
        for _ in range(TEACHERS)
    ]

    def answers(x: Array) -> Array:
        mean: Array = np.mean([softmax(forward(each, x)[1]) for each in teachers], axis=0)
        return mean

    x = patterns.sample(MOST_ROWS).x
    belief = 1 - answers(x)[:, np.bincount(patterns.y).argmax()].astype(np.float64)
    chance = belief.clip(*BELIEFS) ** 2
    x = x[rng.choice(len(x), MADE_UP_ROWS, p=chance / chance.sum())]
    x += SPREAD * rng.standard_normal(x.shape, np.float32)
    pupil = revived(_rebased(layers, np.linalg.inv(basis)), x, rng)
    return _rebased(_fitted(pupil, Patterns(x, answers(x)), PUPIL_STEPS, PUPIL_DECAY, rng), basis)


def _decorrelating(x: Array) -> Array:
    """A symmetric matrix. A fault often lies in the small difference of two like sensors."""
    variances, directions = np.linalg.eigh(np.atleast_2d(np.cov(x.T)))
    variances += LEAST_VARIANCE * variances.mean()
    basis: Array = ((directions / np.sqrt(variances)) @ directions.T).astype(np.float32)
    return basis


def _rebased(layers: Layers, basis: Array) -> Layers:
    return (replace(layers[0], weights=layers[0].weights @ basis), *layers[1:])


def _fitted(
    layers: Layers, patterns: Patterns, steps: int, decay: float, rng: np.random.Generator
) -> Layers:
    course = descend(layers, batches(patterns, BATCH, rng), output_error, steps, RATE, decay)
    return deque(course, maxlen=1)[0]
