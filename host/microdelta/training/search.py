"""How much freedom the default trainer gives a network, chosen on held-out rows.

Plenty of clean rows want little weight decay, and few or noisy ones want much. Where sensors
wander out of the range seen in training, only a straight line goes on being right.
"""

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from microdelta.training import adaptable
from microdelta.training.aim import Aim, luck
from microdelta.training.columns import Columns
from microdelta.training.floats import FloatLayer, FloatNetwork
from microdelta.training.patterns import Patterns
from microdelta.training.runs import Run

LIGHTER, HEAVIER = 0.1, 10.0  # times the usual weight decay
# Ratios of mean squared errors on the held-out rows.
CLEARLY_BETTER = 0.9
SAFE_LEAD = 0.25

WANDERING = 0.2  # deviations that an input's mean has moved

IMITATED_ROWS = 8192
IMITATED_SPREAD = 3.0  # deviations of noise, at most, that carry those rows beyond the data
WIDER_CLIP = 3.0


def choose_decay(
    aim: Aim,
    trial: Callable[[Run | None, float], Run],
    linear: FloatLayer,
    training: Patterns,
    held: Patterns,
    varied: bool,
) -> tuple[Run, float | None]:
    """The best run and its decay; None for the decay if the linear model is the better choice.

    `trial(run, decay)` trains on from a run, or from the start. `varied` is for classes whose
    training rows come with made-up variants.
    """
    usual = adaptable.WEIGHT_DECAY
    light, heavy = usual * LIGHTER, usual * HEAVIER
    clearly = CLEARLY_BETTER * luck(len(held))
    line = aim.line_error(linear, held)
    runs = {usual: trial(None, usual)}
    runs[light] = trial(runs[usual], light)
    errors = {decay: aim.network_error(run, held) for decay, run in runs.items()}
    lighter_under = aim.lighter_under(runs[light], runs[usual], held)
    if min(errors.values()) < clearly * line:
        best = light if errors[light] < lighter_under * errors[usual] else usual
        return runs[best], best

    runs[heavy] = trial(runs[usual], heavy)
    if aim.is_acceptable(runs[heavy], runs[usual], training, held):
        errors[heavy] = aim.network_error(runs[heavy], held)
    favour = {heavy: clearly, usual: 1, light: min(1 / lighter_under, 1)}
    best = min(errors, key=lambda decay: errors[decay] * favour[decay])
    ahead = errors[best] < clearly * line or varied
    if not ahead and aim.prefers_line(runs[best], best == heavy, linear, training, held):
        return runs[best], None
    return runs[best], best


def could_drift_away(
    aim: Aim, run: Run, linear: FloatLayer, training: Patterns, held: Patterns
) -> bool:
    """Whether the inputs wander, and the network's lead is small enough to be lost that way."""
    early, late = (part.mean(axis=0) for part in np.array_split(training.x, 2))
    moved = np.abs([late - early, held.x.mean(axis=0) - late]).max()
    close = aim.network_error(run, held) > SAFE_LEAD * aim.line_error(linear, held)
    return bool(moved > WANDERING + 4 / np.sqrt(len(held)) and close)


def imitation(
    aim: Aim, linear: FloatLayer, patterns: Patterns, rng: np.random.Generator
) -> Patterns:
    """Rows in and far around the data, answered by `linear`, to train a network to equal it."""
    x = patterns.x[rng.integers(len(patterns), size=IMITATED_ROWS)]
    spread = IMITATED_SPREAD * rng.random((len(x), 1), np.float32) ** 2
    x += spread * rng.standard_normal(x.shape, np.float32) * (linear.weights != 0).any(axis=0)
    return Patterns(x, aim.line_outputs(linear, replace(patterns, x=x)))


def widened(floats: FloatNetwork) -> FloatNetwork:
    """With room for readings and answers that are far outside those of training."""

    def wider(columns: Columns) -> Columns:
        return replace(columns, clip=WIDER_CLIP * columns.clip)

    targets = None if floats.targets is None else wider(floats.targets)
    return replace(floats, inputs=wider(floats.inputs), targets=targets)
