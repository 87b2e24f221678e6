"""What the second-order trainer found, in the form that every trainer hands over."""

from dataclasses import replace

import numpy as np

from microdelta.training.floats import FloatLayer, random_layers
from microdelta.training.options import Options
from microdelta.training.patterns import spread
from microdelta.training.quantities.smooth import Fitted
from microdelta.training.quantities.space import Space
from microdelta.training.session import SCORED_ROWS, Trained, Trial
from microdelta.training.validation import Split
from microdelta_firmware.model.scaling import Ints

LINE_NOTE = (
    "No network stayed ahead of a linear model on held-out rows, so this model is the linear one."
)


def scored(rows: Ints) -> Ints:
    """As many of the held-out rows as a score needs."""
    return rows[spread(len(rows), SCORED_ROWS)]


def finished(
    space: Space, parts: Split | None, tried: Fitted, final: Fitted, options: Options
) -> Trained:
    """`tried` has not seen the held-out rows, and `final` has."""
    dataset, trial = space.dataset, None
    if parts is not None:
        linear = space.floats(space.curve(0), space.line(parts.training))
        mean = space.y(parts.training).mean(axis=1)
        guess = FloatLayer(np.zeros_like(linear.layers[0].weights), mean, "linear")
        training, held = dataset.take(parts.training), dataset.take(scored(parts.held))
        run = tried.as_run(space, parts.training, parts.held)
        trivial = replace(linear, layers=(guess,))
        trial = Trial(parts.method, training, held, run, None, linear, trivial)
    run = final.as_run(space, np.arange(len(dataset)))
    if final.curve.units:
        return Trained(dataset, run, trial)
    layers = _beside_hidden(run.floats.layers[0], options)
    note = LINE_NOTE if options.hidden_units and trial else ""
    return Trained(dataset, replace(run, floats=replace(run.floats, layers=layers)), trial, note)


def _beside_hidden(line: FloatLayer, options: Options) -> tuple[FloatLayer, ...]:
    """A line, with the hidden layers that were asked for by name. They have no effect yet."""
    if not options.hidden:
        return (line,)
    shape = [line.weights.shape[1], *options.hidden, len(line.bias)]
    activations = [options.activation or "bipolar"] * len(options.hidden) + ["linear"]
    *hidden, last = random_layers(shape, activations, np.random.default_rng(options.seed))
    weights = np.hstack([np.zeros_like(last.weights), line.weights])
    return (*hidden, replace(line, weights=weights, direct=True))
