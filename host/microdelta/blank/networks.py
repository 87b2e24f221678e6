"""Untrained networks, whose hidden units are spread over the inputs' ranges.

The last layer starts at 0, so the first answers are the middle of the range, or all equally sure.
"""

import itertools
from dataclasses import replace

import numpy as np

from microdelta.blank.ranges import EDGE, Ranges
from microdelta.quantize.layer import Format, largest_input, output_format, quantize_layer
from microdelta.quantize.network import LARGEST_OUTPUT, spare_outputs, with_spare_rows
from microdelta.quantize.rules import Wishes, replaying, stepping
from microdelta.training import Options
from microdelta_firmware.model.body import Body
from microdelta_firmware.model.fronts import Row
from microdelta_firmware.model.heads import Classes, Quantities
from microdelta_firmware.model.layer import Layer
from microdelta_firmware.model.limits import check_size
from microdelta_firmware.model.network import Network
from microdelta_firmware.model.rules import Stepping
from microdelta_firmware.model.scaling import Floats, Ints
from microdelta_firmware.reference.forward import activate, sums

BITS = 16
SAMPLE_ROWS = 256
INPUT_ROOM = 1.25  # an input saturates this many times as far from the middle as its range ends
HIDDEN_REACH, LAST_REACH = 8.0, 2.0  # how far learning may take a weight

# A regression's units are ramps: ReLUs that rise this steeply, and level off at RAMP_TOP.
RAMP_SLOPE, RAMP_TOP = 2.0, 2.0
ALONG_INPUTS = 0.45  # of them follow one input alone
STEP_WIDTH = 0.06  # of a ramp at an input's 0, where friction, backlash and dead bands lie
UNITS_FOR_A_STEP = 4

CLASS_TOP = 8.0  # where a classifier's hidden units saturate
TAUGHT_WEIGHT = 0.3  # the usual size of its last weights, once taught

Weights = tuple[Floats, Floats]  # and the bias


def for_quantities(inputs: Ranges, targets: Ranges, options: Options) -> Network:
    sizes = [len(inputs.names), *options.hidden_units, len(targets.names)]
    check_size(sizes)
    rng = np.random.default_rng(options.seed)
    hidden = [_random(rng, *pair) for pair in itertools.pairwise(sizes[:-1])]
    if hidden:
        hidden[0] = _ramps(rng, inputs, sizes[1])
    form = output_format("linear", 2 * LARGEST_OUTPUT - 1, EDGE)
    last = np.zeros((sizes[-1], sizes[-2])), np.zeros(sizes[-1])
    front, layers, x = _quantized(rng, inputs, [*hidden, last], RAMP_TOP, "linear", form)
    body = Body(front, layers, Quantities(targets.scaling(form)))
    rule = stepping.plan_stepping(body, x, None, Wishes(replay=options.replay))
    assert isinstance(rule, Stepping)
    return Network(front, layers, body.head, stepping.untrained(rule, body))


def for_classes(inputs: Ranges, classes: int, options: Options) -> Network:
    spare = spare_outputs(options, classes)
    sizes = [len(inputs.names), *options.hidden_units, classes]
    check_size([*sizes[:-1], classes + spare])
    rng = np.random.default_rng(options.seed)
    hidden = [_random(rng, *pair) for pair in itertools.pairwise(sizes[:-1])]
    # The hidden layers' steps are planned for last weights like those that it will learn.
    taught = rng.normal(0, TAUGHT_WEIGHT, (classes, sizes[-2])), np.zeros(classes)
    form = output_format("softmax", LARGEST_OUTPUT, 1)
    front, layers, x = _quantized(rng, inputs, [*hidden, taught], CLASS_TOP, "softmax", form)
    last = with_spare_rows(layers[-1], spare)
    body = Body(front, (*layers[:-1], last), Classes(classes))
    rule = replaying.untrained(body, x, options.replay)
    empty = replace(last, weights=np.zeros_like(last.weights), bias=np.zeros_like(last.bias))
    return Network(front, (*layers[:-1], empty), body.head, rule)


def _random(rng: np.random.Generator, inputs: int, units: int) -> Weights:
    """Each unit turns on along a direction of its own, at a point within the ranges."""
    weights = rng.normal(size=(units, inputs))
    weights /= np.linalg.norm(weights, axis=1, keepdims=True)
    return weights, -(weights * rng.uniform(-EDGE, EDGE, weights.shape)).sum(axis=1)


def _ramps(rng: np.random.Generator, inputs: Ranges, units: int) -> Weights:
    count = len(inputs.names)
    (weights, bias), alone = _random(rng, count, units), np.eye(count)
    each = int(units * ALONG_INPUTS) // count
    weights[: each * count] = np.repeat(alone, each, axis=0)
    bias[: each * count] = np.tile(np.linspace(-EDGE, EDGE, each + 2)[1:-1], count)
    outwards = np.where(bias > 0, -RAMP_SLOPE, RAMP_SLOPE)  # so that few are on at once
    weights, bias = weights * outwards[:, None], bias * outwards
    zero = -EDGE * (inputs.low + inputs.high) / (inputs.high - inputs.low)
    signed = np.flatnonzero(np.abs(zero) < EDGE - STEP_WIDTH)[: units // UNITS_FOR_A_STEP]
    for unit, column in enumerate(signed, units - len(signed)):
        weights[unit] = alone[column] * RAMP_TOP / STEP_WIDTH
        bias[unit] = RAMP_TOP * (0.5 - zero[column] / STEP_WIDTH)
    return weights, bias


def _quantized(
    rng: np.random.Generator,
    inputs: Ranges,
    parts: list[Weights],
    top: float,
    activation: str,
    form: Format,
) -> tuple[Row, tuple[Layer, ...], Ints]:
    """The front end, the layers, and scaled rows from all over the ranges."""
    high = largest_input(BITS, len(inputs.names), learns=True, signed=True)
    given = Format(-high - 1, high, INPUT_ROOM * EDGE / high)
    front = Row(inputs.scaling(given), given.unit)
    sample = rng.uniform(-EDGE, EDGE, (SAMPLE_ROWS, len(inputs.names))) / given.unit
    x = rows = np.round(sample).astype(np.int64)
    layers = []
    for place, (weights, bias) in enumerate(parts, 1):
        kind, result, reach = activation, form, LAST_REACH
        if place < len(parts):
            high = largest_input(BITS, len(bias), learns=True, signed=False)
            kind, result, reach = "relu", output_format("relu", high, top), HIDDEN_REACH
        mean_net = weights @ x.mean(axis=0) * given.unit + bias
        layer = quantize_layer(weights, kind, mean_net, x, given, result, BITS, True, reach)
        layers.append(layer)
        x, given = activate(layer, sums(layer.weights, layer.bias, 0, x)), result
    return front, tuple(layers), rows
