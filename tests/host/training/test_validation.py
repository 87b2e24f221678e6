from dataclasses import replace

import numpy as np
import pytest

import microdelta
from microdelta import data
from microdelta.training.validation import split


def dataset(y, recording=None, task="classify"):
    rows = data.from_arrays(np.random.default_rng(0).normal(size=(len(y), 2)), y, task=task)
    return rows if recording is None else replace(rows, recording=np.asarray(recording))


def test_mixed_classes_give_up_the_last_fifth():
    parts = split(dataset(np.arange(100) % 4))
    assert parts.held.tolist() == list(range(80, 100))
    assert parts.training.tolist() == list(range(80))


def test_a_file_sorted_by_class_gives_up_the_end_of_each_class():
    parts = split(dataset([0] * 50 + [1] * 50))
    assert parts.held.tolist() == [*range(40, 50), *range(90, 100)]


def test_a_rare_class_stays_in_training():
    y = np.arange(100) % 2
    y[-2:] = 2
    assert {98, 99} <= set(split(dataset(y)).training)


@pytest.mark.parametrize("task", ["classify", "regress"])
def test_recordings_are_held_out_whole(task):
    recording = np.repeat(np.arange(8), [10, 17, 9, 13, 11, 14, 8, 15])
    parts = split(dataset(recording // 4, recording, task))
    assert not set(recording[parts.held]) & set(recording[parts.training])
    assert "recordings" in parts.method


def test_overlapping_windows_are_never_on_both_sides():
    y = np.repeat([0, 1], 50)
    parts = split(dataset(y, recording=y), overlap=3)
    assert parts.training.tolist() == [*range(37), *range(50, 87)]


def test_a_sweep_is_scored_within_its_range():
    parts = split(dataset(np.linspace(0, 1, 200), task="regress"))
    assert len(parts.held) == pytest.approx(40, abs=10)
    assert parts.held.min() > 0 and parts.held.max() < 199


def test_too_few_rows_are_all_trained_on():
    assert split(dataset(np.arange(10) % 2)) is None


def test_rows_that_only_repeat_their_neighbours_do_not_flatter():
    rng = np.random.default_rng(0)
    x = np.repeat(rng.normal(size=(150, 12)), 8, axis=0) + rng.normal(0, 0.01, (1200, 12))
    y = np.repeat(rng.integers(0, 2, 150), 8)  # nothing to learn, but easy to remember
    assert microdelta.train(x, y).history.validation.fixed < 0.7


def test_the_baselines_are_a_linear_model_and_the_trivial_guess():
    from sklearn.linear_model import LinearRegression

    rng = np.random.default_rng(0)
    x = rng.normal(size=(500, 2))
    y = x[:, 0] ** 2 + x[:, 1]
    scores = microdelta.train(x, y, epochs=100).history.validation
    line = LinearRegression().fit(x[:400], y[:400]).predict(x[400:])
    assert scores.rows == 100
    assert scores.linear == pytest.approx(np.sqrt(np.mean((line - y[400:]) ** 2)), rel=0.01)
    assert scores.trivial == pytest.approx(np.sqrt(np.mean((y[:400].mean() - y[400:]) ** 2)), 0.01)
    assert scores.fixed < scores.linear / 3
