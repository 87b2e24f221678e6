"""Models made from ranges alone."""

import json

import numpy as np
import pytest

import microdelta
from support.tables import command

RANGES = {"a": (-1, 1), "b": (100, 300)}


def readings(rows, seed=0):
    return np.random.default_rng(seed).uniform((-1, 100), (1, 300), (rows, 2))


def test_a_quantity_is_learned_from_nothing_and_stays_in_its_range():
    model, X = microdelta.new(RANGES, target={"y": (0, 10)}), readings(900)
    y = 2 + 4 * X[:, 0] ** 2 + X[:, 1] / 100
    assert model.predict(X) == pytest.approx(5, abs=0.01)
    assert np.std(model.learn(X, y)[-200:] - y[-200:]) < 0.15 * y.std()
    model.learn(X[:50], np.full(50, 1e6))
    assert 9 < model.predict(X).max() < 10.01


@pytest.mark.parametrize("order", ["mixed", "class by class"])
def test_classes_are_learned_from_nothing(order):
    model, X = microdelta.new(RANGES, labels=["low", "mid", "high"]), readings(500)
    y = np.array(model.labels)[np.digitize(X[:, 0], [-0.33, 0.33])]
    taught = np.arange(90) if order == "mixed" else np.argsort(y[:90], kind="stable")
    assert model.predict_proba(X[:1]) == pytest.approx(1 / 3, abs=0.01)
    model.learn(X[taught], y[taught])
    assert model.evaluate(X[90:], y[90:])["accuracy"] > 0.8


def test_a_model_trained_on_zeros_says_so_and_still_learns():
    model = microdelta.train(np.zeros((50, 2)), np.zeros(50), task="regress")
    assert "microdelta new" in model.history.note
    assert model.learn(np.zeros((20, 2)), np.ones(20))[-1] == pytest.approx(1, abs=0.05)


@pytest.mark.parametrize(
    ("words", "labels"),
    [("--labels 1,0", [1, 0]), ("--target y=0:1", None), ("--task anomaly --window 32", None)],
)
def test_the_command(tmp_path, words, labels):
    path = tmp_path / "new.npz"
    result = command("new", "-o", path, "--input", "T = -5:1e2", *words.split(), "--json")
    assert json.loads(result.stdout)["labels"] == labels
    assert microdelta.load(path).inputs == ("T",)


@pytest.mark.parametrize(
    ("words", "message"),
    [
        ("--input a=0:1", "what the model is to learn"),
        ("--input a=0:1 --task regress", "what the model is to learn"),
        ("--input a=0:1 --target y=0:1 --labels a,b", "in one way"),
        ("--input a=0,5:1 --labels a,b", "decimal point"),
        ("--input 0:1 --labels a,b", "needs a name"),
        ("--input a=1:1 --labels a,b", "lowest value first"),
        ("--input a=0:nan --labels a,b", "lowest value first"),
        ("--input a=1000000:1000001 --labels a,b", "too narrow"),
        ("--input a=0:1 --input a=0:2 --labels a,b", "given twice"),
        ("--input a=0:1 --target a=0:1", "both an input and a target"),
        ("--input a=0:1 --labels a", "two labels or more"),
        ("--input a=0:1 --labels wet,Wet", "the same"),
        ("--input a=0:1 --labels a,b --window 8", "has no --window"),
        ("--input a=0:1 --target y=0:1 --replay 8", "Only a classifier"),
    ],
)
def test_refusals(tmp_path, words, message):
    result = command("new", "-o", tmp_path / "new.npz", *words.split())
    assert result.exit_code and message in " ".join(result.stderr.split())
    assert not list(tmp_path.iterdir())
