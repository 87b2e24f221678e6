"""One run of training: its patterns, its length, its rule, and a watch for divergence."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import islice, pairwise

import numpy as np

from microdelta.training import minibatch, rules
from microdelta.training.floats import FloatLayer, FloatNetwork, forward, loss
from microdelta.training.history import rounded
from microdelta.training.options import Options
from microdelta.training.patterns import Patterns
from microdelta_firmware.errors import MicrodeltaError

CHECKS = 20  # points on a learning curve
CHECKED_ROWS = 512
LARGEST_WEIGHT = 1e4  # on standardized inputs; only a run that has flown apart gets there


@dataclass(frozen=True, eq=False)
class Run:
    floats: FloatNetwork
    epochs: float
    curve: tuple[float, ...]
    held_curve: tuple[float, ...]

    def then(self, later: "Run") -> "Run":
        """This run and an equally long one that went on from it, as one."""
        curve, held_curve = self.curve + later.curve, self.held_curve + later.held_curve
        return Run(later.floats, rounded(self.epochs + later.epochs), curve[1::2], held_curve[1::2])


def run(
    floats: FloatNetwork,
    patterns: Patterns,
    watched: Sequence[Patterns],
    options: Options,
    rng: np.random.Generator,
    report: Callable[[float], None],
    decay: float,
) -> Run:
    """Train on from `floats`. `report` is told what share of the run is done.

    The curves are of the `watched` rows: training rows, then held-out ones if there are any.
    """
    steps, rows_per_step, course = _course(floats.layers, patterns, options, rng, decay)
    judged = "linear" if options.rule == "lms" else floats.layers[-1].activation
    samples = [each.sample(CHECKED_ROWS) for each in watched]

    def losses(layers: tuple[FloatLayer, ...]) -> list[float]:
        return [loss(judged, forward(layers, each.x)[1], each.wanted) for each in samples]

    wanted, points = samples[0].wanted, []
    untrained_loss = max(loss(judged, np.zeros_like(wanted), wanted), 0.5)
    marks = np.linspace(0, steps, min(CHECKS, steps) + 1).astype(int).tolist()
    with np.errstate(all="ignore"):
        for before, mark in pairwise(marks):
            layers = next(islice(course, mark - before - 1, None))
            points.append(losses(layers))
            # Early steps may overshoot. A user's rate must end no worse than knowing nothing.
            bearable = untrained_loss * (1.5 if mark == steps and options.rate else 1e4)
            if not (points[-1][0] <= bearable and _largest_weight(layers) < LARGEST_WEIGHT):
                raise _diverged(floats.layers, patterns, options)
            report(mark / steps)
    curve, *held_curve = (tuple(map(rounded, each)) for each in zip(*points, strict=True))
    epochs = rounded(steps * rows_per_step / len(patterns))
    return Run(replace(floats, layers=layers), epochs, curve, held_curve[0] if held_curve else ())


def _course(
    layers: tuple[FloatLayer, ...],
    patterns: Patterns,
    options: Options,
    rng: np.random.Generator,
    decay: float,
) -> tuple[int, int, Iterator[tuple[FloatLayer, ...]]]:
    """How many steps to take, the rows in each, and the layers after each."""
    rows, rule = len(patterns), options.rule
    rate = options.rate or _default_rate(layers, patterns, options)
    if options.update_mode == "cumulative":
        epochs = options.epochs or rules.cumulative_epochs(rows)
        return epochs, rows, rules.cumulative(layers, patterns, rule, rate)
    if options.update_mode == "incremental":
        epochs = options.epochs or rules.incremental_epochs(rows)
        order = rules.shuffled(rows, rng)
        return epochs * rows, 1, rules.incremental(layers, patterns, rule, rate, order)
    size = minibatch.batch_size(rows)
    steps = minibatch.steps(rows, options.epochs)
    source = minibatch.batches(patterns, size, rng)
    if options.handbook:
        decay = 0
    else:
        layers = minibatch.revived(layers, patterns.sample(4 * CHECKED_ROWS).x, rng)
    return steps, size, minibatch.descend(layers, source, rules.ERRORS[rule], steps, rate, decay)


def _default_rate(layers: tuple[FloatLayer, ...], patterns: Patterns, options: Options) -> float:
    if options.update_mode == "minibatch":
        return minibatch.RATE if len(layers) <= minibatch.DEEP else minibatch.RATE / 3
    return rules.stable_constant(layers, patterns, options.rule, options.update_mode)


def _largest_weight(layers: tuple[FloatLayer, ...]) -> float:
    return max(float(np.abs(layer.weights).max()) for layer in layers)


def _diverged(
    layers: tuple[FloatLayer, ...], patterns: Patterns, options: Options
) -> MicrodeltaError:
    default = _default_rate(layers, patterns, options)
    rate = options.rate or default
    return MicrodeltaError(
        f"Training diverged: at a rate of {rate:.3g} the error grew instead of falling, so there "
        f"is no model. Try --rate {min(default, rate / 10):.2g}."
    )
