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
from microdelta_firmware.model.scaling import Ints

LIGHTER, HEAVIER = 0.1, 10.0  # times the usual weight decay
# Ratios of mean squared errors on the held-out rows.
CLEARLY_BETTER = 0.9
AS_GOOD = 1.06
CLEARLY_WORSE = 1.4
LASTING_LEAD = 0.8
SAFE_LEAD = 0.25

WANDERING = 0.2  # deviations that an input's mean has moved
SEPARATED = 0.95  # a line's accuracy above which classes leave little noise to overfit

IMITATED_ROWS = 8192
IMITATED_SPREAD = 3.0  # deviations of noise, at most, that carry those rows beyond the data
WIDER_CLIP = 3.0


def choose_decay(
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
    luck = np.exp(-3 / np.sqrt(len(held)))  # a ratio that so few rows can show by chance
    clearly = CLEARLY_BETTER * luck
    line = line_error(linear, held)
    runs = {usual: trial(None, usual)}
    runs[light] = trial(runs[usual], light)
    errors = {decay: network_error(run, held) for decay, run in runs.items()}
    if min(errors.values()) < clearly * line:
        best = light if errors[light] < CLEARLY_BETTER * errors[usual] else usual
        return runs[best], best

    runs[heavy] = trial(runs[usual], heavy)
    if held.codes is None or _named(runs[heavy], training) >= _named(runs[usual], training):
        errors[heavy] = network_error(runs[heavy], held)  # it gave up no rare class
    best = min(errors, key=lambda decay: errors[decay] * (clearly if decay == heavy else 1))
    if errors[best] < clearly * line or varied:  # variants ask for bends that held rows do not
        line_wins = False
    elif held.codes is None:  # a stiff network that keeps up with the line is as safe, and bends
        line_wins = best != heavy or errors[best] > min(AS_GOOD, 1.25 * luck) * line
    else:
        line_wins = _line_classifies_better(linear, _outputs(runs[best], held), training, held)
    return runs[best], None if line_wins else best


def could_drift_away(run: Run, linear: FloatLayer, training: Patterns, held: Patterns) -> bool:
    """Whether the inputs wander, and the network's lead is small enough to be lost that way."""
    early, late = (part.mean(axis=0) for part in np.array_split(training.x, 2))
    moved = np.abs([late - early, held.x.mean(axis=0) - late]).max()
    close = network_error(run, held) > SAFE_LEAD * line_error(linear, held)
    return bool(moved > WANDERING + 4 / np.sqrt(len(held)) and close)


def falls_behind(run: Run, linear: FloatLayer, later: Patterns, decay: float) -> bool:
    """Whether the line is the safer one, on rows far from the network's training.

    A stiff network only has to keep up. A supple one has to stay ahead, or its bends are noise.
    """
    if later.codes is None:
        bearable = CLEARLY_WORSE if decay > adaptable.WEIGHT_DECAY else LASTING_LEAD
        return network_error(run, later) > bearable * line_error(linear, later)
    wins = _wins(_linear_outputs(linear, later), _outputs(run, later), later)
    return bool(wins.sum() > 3 * np.sqrt(np.count_nonzero(wins)))


def network_error(run: Run, patterns: Patterns) -> float:
    return _error(_outputs(run, patterns), patterns)


def line_error(linear: FloatLayer, patterns: Patterns) -> float:
    return _error(_linear_outputs(linear, patterns), patterns)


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


def _named(run: Run, patterns: Patterns) -> int:
    """How many of the classes the network ever predicts."""
    return len(np.unique(_outputs(run, patterns).argmax(axis=1)))


def _linear_outputs(linear: FloatLayer, patterns: Patterns) -> Array:
    """With the label smoothing that a network is trained to."""
    net = forward([linear], patterns.x)[1]
    return net if patterns.codes is None else softmax(net) @ patterns.codes


def _error(outputs: Array, held: Patterns) -> float:
    return float(np.mean(np.square(outputs - held.wanted)))


def _wins(first: Array, second: Array, held: Patterns) -> Ints:
    """For each row, 1 if only the first is right, and -1 if only the second is."""
    wins: Ints = (first.argmax(axis=1) == held.y).astype(int) - (second.argmax(axis=1) == held.y)
    return wins


def _line_classifies_better(
    linear: FloatLayer, network: Array, training: Patterns, held: Patterns
) -> bool:
    """Where classes overlap, a network that is no better is fitting their noise.

    Where they do not, it is kept for its learning on a board, unless a sign test is beyond doubt.
    """
    wins = _wins(_linear_outputs(linear, held), network, held)
    doubt = np.sqrt(np.count_nonzero(wins))
    # Judged on the training rows: errors on the held ones may come from a new person or day.
    separated = np.mean(forward([linear], training.x)[1].argmax(axis=1) == training.y) >= SEPARATED
    return bool(wins.sum() > (3 * doubt if separated else -1.5 * doubt - 0.5))
