"""The default rule on simulated streams: drift, new classes and abuse."""

import functools
from copy import copy
from dataclasses import replace

import numpy as np
import pytest

import microdelta
from microdelta_firmware.errors import MicrodeltaError
from microdelta_firmware.model.state import read_state
from microdelta_firmware.reference import forward
from microdelta_firmware.reference.learner import Learner
from support.tasks import blobs, plane

CENTRES = np.random.default_rng(1).normal(size=(7, 10))


def clouds(rows, seed, classes=range(6), noise=0.6):
    rng = np.random.default_rng(seed)
    y = rng.choice(classes, rows)
    return CENTRES[y] + rng.normal(0, noise, (rows, 10)), y


@functools.cache
def trained():
    return microdelta.train(*clouds(600, 0), epochs=30)


def accuracy(model, X, y):
    return model.evaluate(X, y)["accuracy"]


@pytest.mark.parametrize(
    "options",
    [
        {"bits": 8},
        {"bits": 16},
        {"learn": "last"},
        {"replay": 0},
        {"hidden": ()},
        {"hidden": (12, 12)},
        {"activation": "linear"},
        {"activation": "bipolar", "update": "incremental"},
        {"activation": "unipolar", "update": "incremental"},
        {"rule": "delta", "activation": "relu"},
        {"rule": "lms", "activation": "hard_unipolar"},
    ],
    ids=str,
)
def test_it_learns_back_what_swapped_sensors_cost(options):
    model = microdelta.train(*blobs(), epochs=40, **options)
    X, y = blobs(180, seed=1)
    X[:, :2] = X[:, [1, 0]] * [0.001, 1000] + [-101.325, 101325]
    assert accuracy(model, X, y) < 0.5
    assert np.mean(model.learn(X, y)[-45:] == y[-45:]) > 0.9


@pytest.mark.parametrize("hidden", [(), (16,)])
def test_a_regression_follows_an_offset_and_a_gain(hidden):
    model = microdelta.train(*plane(), hidden=hidden, epochs=60)
    X, y = plane(300, seed=1)
    y = 503 + 1.3 * (y - 500)
    assert model.evaluate(X, y)["rmse"] > 3
    assert np.std(model.learn(X, y)[-50:] - y[-50:]) < 0.4 > model.evaluate(X, y)["rmse"]


def test_small_weights_are_not_thrown_about():
    X, y = clouds(1000, 2, range(2), noise=2.5)
    model = microdelta.train(X[:500, :4], y[:500], bits=8)
    frozen = accuracy(model, X[500:, :4], y[500:])
    assert np.mean(model.learn(X[500:, :4], y[500:]) == y[500:]) > frozen - 0.06


def test_a_mistake_wakes_units_that_have_died():
    network = microdelta.train(*blobs(), epochs=20).network
    first, last = network.layers
    dead = replace(
        first, bias=np.full(first.rows, -first.bias_limit // 2), weights=first.weights // 8
    )
    learner, (X, y) = Learner(replace(network, layers=(dead, last))), blobs(30)
    for x, label in zip(forward.scale(network.inputs, X), np.arange(len(y)) % 3, strict=True):
        learner.learn(x, label)
    assert (
        np.all(learner.memory.biases[0] >= dead.bias)
        and np.mean(learner.memory.biases[0] > dead.bias) > 0.5
    )


def test_only_the_last_layer_moves_when_asked():
    model = microdelta.train(*blobs(), learn="last", epochs=5)
    model.learn(*blobs(30, labels=("c", "a", "b")))
    now = Learner(model.network, model.state).memory.weights
    same = [np.array_equal(a, b.weights) for a, b in zip(now, model.network.layers, strict=True)]
    assert same == [True, False]


def abuse(kind):
    X, y = clouds(500, 3)
    return {
        "far": (1000 * X + 5000, y),
        "wild": (np.random.default_rng(0).normal(0, 1e6, X.shape), y),
        "stuck": (X[[0] * len(X)], y),
        "one class": clouds(1000, 3, [2]),
    }[kind]


@pytest.mark.parametrize("kind", ["far", "wild", "stuck", "one class"])
def test_it_recovers_from_abuse(kind):
    model, test = copy(trained()), clouds(2000, 4)
    before = accuracy(model, *test)
    model.learn(*abuse(kind))
    assert accuracy(model, *test) > before - 0.1
    model.learn(*clouds(200, 5))
    assert accuracy(model, *test) > before - 0.02


def test_a_new_class_is_learned_from_examples_in_a_row():
    model, old = copy(trained()), clouds(2000, 4)
    before = accuracy(model, *old)
    model.learn(*clouds(20, 5, [6]))
    assert accuracy(model, *clouds(500, 6, [6])) > 0.8
    assert accuracy(model, *old) > before - 0.03


def test_the_last_spare_output_is_the_last():
    learner, x = Learner(trained().network), np.zeros(10, np.int64)
    learner.learn(x, 6)
    learner.learn(x, 7)
    state = learner.state
    with pytest.raises(MicrodeltaError, match="No spare output"):
        learner.learn(x, 8)
    assert learner.state == state and learner.head.outputs == 8


def test_the_state_is_all_that_learning_needs_to_go_on():
    whole, parts, (X, y) = copy(trained()), copy(trained()), clouds(60, 7, range(7))
    whole.learn(X, y)
    for part in np.split(np.arange(60), 6):
        parts.learn(X[part], y[part])
    assert parts.state == whole.state != trained().state


def test_replay_takes_the_rows_that_were_asked_for():
    def size(replay):
        model = microdelta.train(*blobs(), replay=replay, spare_classes=0, bits=8, epochs=1)
        return model.network.rule.replay_bytes(model.network)

    assert (size(0), size(10), size(100)) == (0, 10 * (4 + 2), 100 * (4 + 2))
    with pytest.raises(MicrodeltaError, match="Only a classifier replays"):
        microdelta.train(*plane(), replay=10, epochs=1)


@pytest.mark.parametrize(
    ("field", "value"),
    [("classes", 9), ("newest", 99), ("kept", 1), ("labels", 6), ("weights0", 0), ("rows", 127)],
)
def test_a_state_that_would_mislead_a_kernel_is_refused(field, value):
    network = microdelta.train(*clouds(60, 0), bits=8, epochs=1).network
    state = read_state(network, Learner(network).state)
    state[field] = value
    with pytest.raises(MicrodeltaError, match="damaged"):
        Learner(network, state.tobytes())


@pytest.mark.parametrize(
    "change", [{"gain": 1 << 29}, {"shift": 40}, {"coarse": -1}, {"bias_gain": 1 << 21}]
)
def test_constants_that_could_overflow_are_refused(change):
    network = trained().network
    gradient = network.rule.gradient
    steps = tuple(replace(step, **change) for step in gradient.normalised.layers)
    gradient = replace(gradient, normalised=replace(gradient.normalised, layers=steps))
    with pytest.raises(MicrodeltaError, match="do not fit"):
        replace(network, rule=replace(network.rule, gradient=gradient))
