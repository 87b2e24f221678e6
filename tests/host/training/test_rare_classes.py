"""Rare classes, the trade of misses against false alarms, and long training."""

import numpy as np
import pytest

import microdelta
from microdelta.training.classes import teachers
from microdelta.training.floats import forward, random_layers
from microdelta.training.patterns import Patterns, class_codes
from microdelta_firmware.errors import MicrodeltaError


def machine(rows, seed):
    """Faults are 3% of the rows, and overlap the healthy ones."""
    rng = np.random.default_rng(seed)
    faulty = rng.random(rows) < 0.03
    return rng.normal(size=(rows, 2)) + 1.7 * faulty[:, None], np.where(faulty, "fault", "ok")


def found_and_false(**options):
    x, y = machine(20_000, 1)
    alarms = microdelta.train(*machine(800, 0), **options).predict(x) == "fault"
    return alarms[y == "fault"].mean(), alarms[y == "ok"].mean()


def test_a_rare_class_is_found_and_its_weight_trades_misses_against_false_alarms():
    fewer, usual, more = (found_and_false(class_weight={"fault": each}) for each in (0.3, 1, 6))
    assert usual[0] > 0.5 and usual[1] < 0.04  # the most accurate border finds 0.4
    assert np.all(np.diff([fewer, usual, more], axis=0) > 0)


@pytest.mark.parametrize(
    ("y", "options", "message"),
    [
        ("ab", {"class_weight": {"c": 2}}, "'c', which no row has"),
        ("ab", {"class_weight": {"a": 0}}, "weights from"),
        ("ab", {"class_weight": "balanced"}, "weights from"),
        ("ab", {"class_weight": {"a": 2}, "rule": "lms"}, "every row alike"),
        ([0.5, 1.7], {"class_weight": {"a": 2}, "task": "regress"}, "for classes"),
    ],
)
def test_weights_that_cannot_apply_are_refused(y, options, message):
    with pytest.raises(MicrodeltaError, match=message):
        microdelta.train([[0], [1]], list(y), **options)


def test_teachers_find_a_fault_in_the_small_difference_of_two_sensors(monkeypatch):
    for name in ("TEACHER_STEPS", "PUPIL_STEPS"):
        monkeypatch.setattr(teachers, name, 400)
    rng = np.random.default_rng(0)
    common, gap, load = rng.normal(size=(3, 6000)).astype(np.float32)
    x, y = np.column_stack([common, common + gap / 4, load]), ((gap > 0.8) & (load > 0.8)) * 1
    patterns = Patterns(x[:3000], y[:3000], class_codes(2, 0.05, 0.95), np.array([1.0, 3.0]))
    layers = random_layers([3, 16, 2], ["relu", "softmax"], rng)
    assert teachers.could_help(layers, patterns)
    found = forward(teachers.taught(layers, patterns, rng), x[3000:])[1].argmax(axis=1)
    assert np.sum(found != y[3000:]) < 0.25 * y[3000:].sum()


def test_more_epochs_do_not_learn_the_noise():
    rng = np.random.default_rng(0)
    x = rng.normal(size=(5200, 8))
    y = x[:, 0] + x[:, 1] + rng.normal(size=len(x)) > 0
    usual, longer = (microdelta.train(x[:200], y[:200], epochs=each) for each in (None, 1500))
    scores = [model.evaluate(x[200:], y[200:])["accuracy"] for model in (usual, longer)]
    assert scores[1] > scores[0] - 0.01
