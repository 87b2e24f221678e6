"""How much freedom the default trainer gives a network, chosen on held-out rows.

Plenty of clean rows want little weight decay, and few or noisy ones want much. Where sensors
wander out of the range seen in training, only a straight line goes on being right.
"""

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from microdelta.training import adaptable
from microdelta.training.activations import Array, activate, softmax
from microdelta.training.columns import Columns
from microdelta.training.floats import FloatLayer, FloatNetwork, forward
from microdelta.training.patterns import Patterns
from microdelta.training.runs import Run

LIGHTER, HEAVIER = 0.1, 10.0  # times the usual weight decay
# Ratios of mean squared errors on the held-out rows.
WORTH_A_CHANGE = 0.9
CLEARLY_BETTER = 0.8
AS_GOOD = 1.06

IMITATED_ROWS = 8192
IMITATED_SPREAD = 3.0  # deviations of noise, at most, that carry those rows beyond the data
WIDER_CLIP = 3.0


def choose_decay(
    trial: Callable[[Run | None, float], Run], linear: FloatLayer, held: Patterns
) -> tuple[Run, float | None]:
    """The best run and its decay; None for the decay if the linear model is the better choice.

    `trial(run, decay)` trains on from a run, or from the start.
    """
    usual = adaptable.WEIGHT_DECAY
    line = _linear_outputs(linear, held)
    line_error = _error(line, held)
    runs = {usual: trial(None, usual)}
    errors = {usual: _error(_outputs(runs[usual], held), held)}
    for decay in (usual * LIGHTER, usual * HEAVIER):
        runs[decay] = trial(runs[usual], decay)
        errors[decay] = _error(_outputs(runs[decay], held), held)
        if curved := min(errors.values()) < CLEARLY_BETTER * line_error:
            break
    best = min(errors, key=lambda decay: errors[decay] * (WORTH_A_CHANGE if decay == usual else 1))
    # A line's advantage lasts where even the stiffest network cannot follow it.
    if curved or errors[decay] < AS_GOOD * line_error:
        return runs[best], best
    if held.codes is not None and not _right_more_often(line, _outputs(runs[best], held), held):
        return runs[best], best
    return runs[best], None


def imitation(linear: FloatLayer, patterns: Patterns, rng: np.random.Generator) -> Patterns:
    """Rows in and far around the data, answered by `linear`, to train a network to equal it."""
    x = patterns.x[rng.integers(len(patterns), size=IMITATED_ROWS)]
    spread = IMITATED_SPREAD * rng.random((len(x), 1), np.float32) ** 2
    x += spread * rng.standard_normal(x.shape, np.float32) * (linear.weights != 0).any(axis=0)
    return Patterns(x, _linear_outputs(linear, replace(patterns, x=x)))


def widened(floats: FloatNetwork) -> FloatNetwork:
    """With room for readings and answers that are far outside those of training."""

    def wider(columns: Columns) -> Columns:
        return replace(columns, clip=WIDER_CLIP * columns.clip)

    targets = None if floats.targets is None else wider(floats.targets)
    return replace(floats, inputs=wider(floats.inputs), targets=targets)


def _outputs(run: Run, held: Patterns) -> Array:
    layers = run.floats.layers
    clip = run.floats.inputs.clip
    return activate(layers[-1].activation, forward(layers, held.x.clip(-clip, clip))[1])


def _linear_outputs(linear: FloatLayer, patterns: Patterns) -> Array:
    """With the label smoothing that a network is trained to."""
    net = forward([linear], patterns.x)[1]
    return net if patterns.codes is None else softmax(net) @ patterns.codes


def _error(outputs: Array, held: Patterns) -> float:
    return float(np.mean(np.square(outputs - held.wanted)))


def _right_more_often(first: Array, second: Array, held: Patterns) -> bool:
    """Beyond doubt, by three deviations of a sign test: classes seldom gain from a line."""
    wins = (first.argmax(axis=1) == held.y).astype(int) - (second.argmax(axis=1) == held.y)
    return bool(wins.sum() > 3 * np.sqrt(np.count_nonzero(wins)))
