"""The default rules leave well alone, and follow what really changes."""

import functools
from copy import copy

import numpy as np
import pytest

import microdelta
from microdelta import learning_run
from microdelta_firmware.model.state import initial_state
from microdelta_firmware.reference.learner import Learner
from support.networks import random_network, random_readings

CENTRES = np.random.default_rng(1).normal(size=(4, 6))


def curve(rows, seed):
    rng = np.random.default_rng(seed)
    X = rng.uniform(-1, 1, (rows, 2))
    return X, 50 + 10 * np.sin(2 * X[:, 0]) + 3 * X[:, 1] + rng.normal(0, 0.1, rows)


def clouds(rows, seed):
    rng = np.random.default_rng(seed)
    y = rng.integers(4, size=rows)
    return CENTRES[y] + rng.normal(0, 0.7, (rows, 6)), y


@functools.cache
def _trained(bits):
    if bits == 8:
        return microdelta.train(*clouds(1500, 0), bits=8, epochs=10)
    return microdelta.train(*curve(300, 0), bits=bits, hidden=(8,))


def trained(bits):
    """8 bits: the classifier."""
    return copy(_trained(bits))


def rmse(model, X, y):
    return model.evaluate(X, y)["rmse"]


@pytest.mark.parametrize("bits", [16, 32])
def test_noise_and_a_wild_target_cost_a_regression_nothing(bits):
    model, (X, y) = trained(bits), curve(300, 1)
    frozen = rmse(model, X, y)
    assert model.recent_score is None
    assert model.score(model.learn(X, y), y) < 1.02 * frozen
    assert model.recent_score == pytest.approx(0.8 * frozen, rel=0.3)
    before = rmse(model, X, y)
    model.learn(X[:1], [1e9])
    assert rmse(model, X, y) < 1.01 * before


@pytest.mark.parametrize("bits", [16, 32])
@pytest.mark.parametrize("step", [-1.5, 20])
def test_a_lasting_step_is_followed_within_ten_lessons(bits, step):
    model, (X, y) = trained(bits), curve(300, 1)
    model.learn(X[:30], y[:30] + step * (np.arange(30) >= 20))
    assert np.mean(model.predict(X) - y) == pytest.approx(step, rel=0.1)


def test_a_precise_model_follows_a_gain_and_has_no_plain_rules():
    model, (X, y) = trained(32), curve(300, 1)
    y = 50 + 1.2 * (y - 50)
    assert np.std(model.learn(X, y)[-50:] - y[-50:]) < 0.4 < 1 < rmse(trained(32), X, y)
    with pytest.raises(microdelta.MicrodeltaError, match="--bits 16"):
        Learner(model.network).step(np.zeros(2, np.int64), np.zeros(1, np.int64))


@pytest.mark.parametrize("lessons", ["one wrong", "mistakes only", "random labels"])
def test_a_classifier_is_not_misled(lessons):
    model, (X, y), test = trained(8), clouds(600, 1), clouds(3000, 2)
    frozen, wrong = model.evaluate(*test)["accuracy"], model.predict(X) != y
    assert wrong.sum() > 20
    taught = {
        "one wrong": (X[:1], (y[:1] + 1) % 4),
        "mistakes only": (X[wrong], y[wrong]),
        "random labels": (X, np.roll(y, 1)),
    }
    model.learn(*taught[lessons])
    assert model.evaluate(*test)["accuracy"] > frozen - 0.02
    assert model.recent_score < 0.5


def test_a_classifier_follows_inputs_out_of_their_range_and_back():
    model, (X, y) = trained(8), clouds(500, 1)
    frozen, far = model.evaluate(X, y)["accuracy"], X + 12 * np.sign(CENTRES[0])
    assert model.evaluate(far, y)["accuracy"] < 0.4
    model.learn(far[:300], y[:300])
    assert model.evaluate(far, y)["accuracy"] > frozen - 0.1
    model.learn(X[:100], y[:100])
    assert np.array_equal(model.scaled(X), trained(8).scaled(X))
    assert model.evaluate(X, y)["accuracy"] > frozen - 0.05


def test_a_regression_follows_an_input_out_of_its_range():
    model, (X, y) = trained(16), curve(600, 1)
    far = X + np.array([8, 0])
    assert np.std(model.learn(far, y)[-100:] - y[-100:]) < 2 < 6 < rmse(trained(16), far, y)


def test_lessons_at_one_place_out_of_range_move_no_origin():
    model, (X, _) = trained(16), curve(20, 1)
    model.learn([[9, 0]] * 50, [70] * 50)
    assert np.array_equal(model.scaled(X), trained(16).scaled(X))


@pytest.mark.parametrize("kind", ["classes", "quantities", "precise", "anomaly"])
def test_the_laptops_kernel_learns_as_the_reference_does(kind):
    network = {
        "classes": lambda: random_network((5, 4, 3), learn="all", spare=1),
        "quantities": lambda: random_network((3, 4, 2), 16, regress=True, learn="all"),
        "precise": lambda: trained(32).network,
        "anomaly": lambda: microdelta.new({"a": (0, 1), "b": (0, 5)}, task="anomaly").network,
    }[kind]()
    rng, rows = np.random.default_rng(0), random_readings(network, 241)
    rows[60:160] += 3 * np.ptp(rows, axis=0)  # away, and home again
    lessons = rng.integers(3 if kind == "classes" else 1, size=120)
    if network.head.values:
        scaling = network.head.scaling
        counts = (
            rng.normal(0, 0.01, (120, len(scaling))) + 0.4 * (np.arange(120) // 10 % 2)[:, None]
        )
        lessons = scaling.center + counts * scaling.high * scaling.step
    runs = [
        run(network, initial_state(network))
        for run in (learning_run.ReferenceRun, learning_run.CompiledRun)
    ]
    assert np.array_equal(*(run.learn(rows, lessons, 2) for run in runs))
    assert runs[0].state == runs[1].state != initial_state(network)
