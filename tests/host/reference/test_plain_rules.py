"""The integer forms of the handbook's rules follow its equations in floating point."""

import numpy as np
import pytest

import microdelta
from microdelta.quantize.rules.gradient import rate_number
from microdelta.training.activations import ACTIVATIONS, activate
from microdelta_firmware.errors import MicrodeltaError
from microdelta_firmware.model.rules.losses import NetError
from microdelta_firmware.model.state import read_state
from microdelta_firmware.reference.learner import Learner
from support.lessons import lessons
from support.networks import random_network
from support.tasks import blobs, plane
from udelta import ops

MODELS = {
    "softmax": (blobs, {"hidden": (8,)}),
    "deep": (blobs, {"hidden": (8, 6)}),
    "regression": (plane, {"hidden": (8,)}),
    "bipolar": (blobs, {"hidden": (8,), "activation": "bipolar", "update": "incremental"}),
    "unipolar": (blobs, {"hidden": (8,), "activation": "unipolar", "update": "incremental"}),
    "delta": (blobs, {"rule": "delta"}),
    "lms": (blobs, {"rule": "lms", "activation": "hard_bipolar"}),
}


def real_parameters(learner):
    """Each layer's weights with its bias as a last column, in the trainer's units."""
    network = learner.network
    scale = 2 ** network.layers[0].dropped_bits  # flooring those bits away takes half a count
    units = [network.front.unit, *(layer.output_unit for layer in network.layers)]
    return [
        np.column_stack([(weights / scale - (scale > 1) / 2) / unit, bias]) * layer.sum_unit
        for layer, unit, weights, bias in zip(
            network.layers, units, learner.memory.weights, learner.memory.biases, strict=False
        )
    ]


def float_change(learner, x, wanted):
    """Equations 32.24 and 32.26 with c = 1, summed over the rows, at the learner's weights."""
    network, last = learner.network, learner.network.layers[-1]
    parameters = real_parameters(learner)
    parameters[-1] = parameters[-1][: network.shape[-1]]
    seen = [x * network.front.unit]
    for layer, each in zip(network.layers, parameters, strict=True):
        net = seen[-1] @ each[:, :-1].T + each[:, -1]
        seen.append(activate(layer.activation, net))
    if not network.head.values:
        off = -1 if "bipolar" in last.activation else 0
        desired = np.where(np.eye(network.head.outputs)[wanted], 1, off)
    else:
        desired = wanted * last.output_unit
    lms = isinstance(network.rule.gradient.handbook.loss, NetError)
    error = desired - (net if lms else seen[-1])
    changes = []
    for index in reversed(range(len(parameters))):
        activation = network.layers[index].activation
        if activation != "softmax" and not lms:
            error = error * ACTIVATIONS[activation].slope(seen[index + 1])
        changes.insert(0, error.T @ np.column_stack([seen[index], np.ones(len(x))]))
        error = error @ parameters[index][:, :-1]
    return changes


def pupil(name, bits):
    """A learner, with rows whose answers are moved on by one so that its errors are large."""
    task, options = MODELS[name]
    X, y = task(60)
    model = microdelta.train(X, y, bits=bits, epochs=8, **options)
    wanted = Learner(model.network).head.scaled(model.lessons(np.roll(y, 1), len(X), 1)[0])
    return Learner(model.network), model.scaled(X), wanted


def distance(learner, before, wanted):
    """The worst layer's distance from the wanted change, as a share of that change."""
    moves = [now - old for now, old in zip(real_parameters(learner), before, strict=True)]
    return max(
        np.linalg.norm(move[: len(each)] - each) / np.linalg.norm(each)
        for move, each in zip(moves, wanted, strict=True)
    )


# With 8 bits, a ReLU unit within half a count of zero is off, where in floats it is on.
@pytest.mark.parametrize(("bits", "tolerance"), [(16, 0.03), (8, 0.25)])
@pytest.mark.parametrize("name", MODELS)
def test_the_cumulative_rule(name, bits, tolerance):
    learner, x, wanted = pupil(name, bits)
    before, change = real_parameters(learner), float_change(learner, x, wanted)
    rate = 0.1 / max(np.abs(each).max() for each in change)
    learner.rate = rate_number(rate)
    for lesson in zip(x, wanted, strict=True):
        learner.gather(*lesson)
    assert all(map(np.array_equal, before, real_parameters(learner)))
    learner.apply()
    assert distance(learner, before, [rate * each for each in change]) < tolerance
    applied = learner.state
    learner.apply()
    assert learner.state == applied


@pytest.mark.parametrize(("rate", "steps"), [(0.05, 1), (2e-5, 1000)])
@pytest.mark.parametrize("name", ["softmax", "delta"])
def test_the_incremental_rule_even_when_a_step_is_under_one_count(name, rate, steps):
    learner, x, wanted = pupil(name, 16)
    row = np.flatnonzero(learner.predict(x) != wanted)[:1]
    before, change = real_parameters(learner), float_change(learner, x[row], wanted[row])
    learner.rate = rate_number(rate)
    for _ in range(steps):
        learner.step(x[row[0]], wanted[row[0]])
    assert distance(learner, before, [rate * steps * each for each in change]) < 0.1


@pytest.mark.parametrize("bits", [8, 16])
def test_the_largest_rate_drives_weights_to_their_limits_and_no_further(bits):
    network = random_network((9, 7, 2), bits, learn="all", regress=True)
    operations = [ops.STEP, ops.GATHER, ops.GATHER, ops.APPLY]
    _, _, state = lessons(network, 60, operations=operations, rate=15)
    read_state(network, state)  # which refuses anything out of range
    learner = Learner(network, state)
    layers = zip(network.layers, learner.memory.weights, strict=True)
    # At this rate weights bounce off their limits, so not every layer ends on one.
    assert max(np.abs(weights).max() / layer.weight_limit for layer, weights in layers) == 1


@pytest.mark.parametrize("rate", [0, -1, 1e-7, 16, float("nan")])
def test_a_rate_out_of_range_is_refused(rate):
    with pytest.raises(MicrodeltaError, match=r"rates from 0\.000001 to 15"):
        rate_number(rate)
