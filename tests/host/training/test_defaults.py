"""The default settings, on data that is awkward in one way each."""

import numpy as np
import pytest
from sklearn.linear_model import LinearRegression, LogisticRegression

import microdelta
from microdelta import MicrodeltaError
from support.tasks import blobs, plane


def rmse(predicted, y):
    return np.sqrt(np.mean((predicted - y) ** 2))


def test_a_seed_gives_the_same_file_and_another_seed_another():
    first, again, other = (microdelta.train(*blobs(), seed=seed).to_bytes() for seed in (1, 1, 2))
    assert first == again != other


@pytest.mark.parametrize("seed", range(3))
def test_wandering_sensors_do_as_well_later_as_with_a_linear_model(seed):
    rng = np.random.default_rng(seed)
    x = np.cumsum(rng.normal(0, 0.05, (3000, 6)), axis=0)
    y = x @ rng.normal(size=6) + rng.normal(0, 0.2, 3000)
    model = microdelta.train(x[:1500], y[:1500])
    line = LinearRegression().fit(x[:1500], y[:1500])
    assert rmse(model.predict(x[1500:]), y[1500:]) < 1.1 * rmse(line.predict(x[1500:]), y[1500:])


def test_few_noisy_rows_are_not_overfitted():
    rng = np.random.default_rng(0)
    x = rng.normal(size=(1200, 20))
    y = x[:, :4].sum(axis=1) + rng.normal(0, 1.5, 1200)
    line = LinearRegression().fit(x[:200], y[:200]).predict(x[200:])
    assert microdelta.train(x[:200], y[:200]).evaluate(x[200:], y[200:])["rmse"] < 1.1 * rmse(
        line, y[200:]
    )


def test_a_calibration_sweep_keeps_its_curve():
    x = np.linspace(0, 6, 300)
    model = microdelta.train(x, np.sin(x))
    assert rmse(model.predict(x), np.sin(x)) < 0.04
    assert not model.history.note


def test_a_constant_column_is_ignored_when_it_changes_later():
    x, y = plane()
    model = microdelta.train(np.column_stack([x, np.full(len(x), 3.3)]), y)
    before, after = (model.predict(np.column_stack([x, np.full(len(x), v)])) for v in (3.3, -50))
    assert rmse(before, y) < 0.15
    assert np.array_equal(before, after)


def test_one_glitch_in_each_column_does_no_harm():
    x, y = plane(400)
    x[[3, 50, 90], [0, 1, 2]], y[7] = (65535, -1e9, 1e38), -9999
    assert microdelta.train(x, y).evaluate(*plane(seed=1))["rmse"] < 0.35


def test_rare_classes_far_from_the_rest_are_told_apart():
    rng = np.random.default_rng(0)
    y = rng.choice(3, 2000, p=[0.98, 0.01, 0.01])
    x = np.column_stack([50.0 * y, np.zeros(2000)]) + rng.normal(size=(2000, 2))
    assert microdelta.train(x, y).predict([[0, 0], [50, 0], [100, 0]]).tolist() == [0, 1, 2]


def test_several_targets_each_keep_their_own_precision():
    x, y = plane(300)
    targets = np.column_stack([y * 1e6, 47.6 + x[:, 0] * 1e-3, np.full(300, 7.0), x[:, 1] * 1e-12])
    errors = microdelta.train(x, targets).predict(x) - targets
    assert np.all(errors.std(axis=0) <= [1.5e5, 3e-5, 1e-2, 3e-12])


def test_progress_rises_to_its_total():
    calls = []
    microdelta.train(*blobs(), progress=lambda done, total: calls.append(done / total))
    assert calls == sorted(calls) and calls[0] < 0.1 and calls[-1] == 1


def test_one_class_is_refused():
    with pytest.raises(MicrodeltaError, match="Every row has the label 'a'"):
        microdelta.train(*blobs(labels=("a",)))


def test_a_column_beyond_float32_is_refused_by_name():
    x, y = plane()
    with pytest.raises(MicrodeltaError, match="beyond 1e"):
        microdelta.train(x * 1e200, y)


def test_pen_digits_take_8_bits_and_keep_their_accuracy(shared_data):
    train, test = (
        np.loadtxt(shared_data / "tasks" / "pendigits" / name, delimiter=",", skiprows=1)
        for name in ("train.csv", "test.csv")
    )
    model = microdelta.train(train[:, :-1], train[:, -1], task="classify")
    result = model.evaluate(test[:, :-1], test[:, -1])
    assert model.network.bits == 8
    assert result["accuracy"] >= max(0.97, result["float_accuracy"] - 0.003)


def test_a_lucky_validation_stretch_does_not_hide_a_later_failure():
    rng = np.random.default_rng(6)
    x = np.cumsum(rng.normal(0, 0.05, (4000, 6)), axis=0)
    y = x @ rng.normal(size=6) + np.convolve(rng.normal(0, 0.04, 4000), np.ones(50), "same")
    line = LinearRegression().fit(x[:2000], y[:2000]).predict(x[2000:])
    model = microdelta.train(x[:2000], y[:2000])
    assert rmse(model.predict(x[2000:]), y[2000:]) < 1.1 * rmse(line, y[2000:])


def test_classes_under_wandering_sensors_do_as_well_later_as_with_a_linear_model():
    rng = np.random.default_rng(6)
    x, direction = np.cumsum(rng.normal(0, 0.05, (4000, 6)), axis=0), rng.normal(size=6)
    signal = 1.5 * np.sin(np.arange(4000) / 37)
    x += np.outer(signal - x @ direction, direction) / (direction @ direction)
    y = np.digitize(signal + rng.normal(0, 0.05, 4000), [-0.7, 0.7])
    line = LogisticRegression().fit(x[:2000], y[:2000]).score(x[2000:], y[2000:])
    assert (
        microdelta.train(x[:2000], y[:2000]).evaluate(x[2000:], y[2000:])["accuracy"] > line - 0.03
    )


def test_many_classes_that_a_line_separates_train_without_diverging():
    rng = np.random.default_rng(0)
    y = np.arange(1500) % 24
    x = rng.normal(size=(24, 12))[y] + rng.normal(0, 0.65, (1500, 12))
    scores = microdelta.train(x, y, task="classify").history.validation
    assert scores.fixed > scores.linear - 0.03


@pytest.mark.parametrize("points", [2, 3, 6])
def test_a_few_points_on_a_line_give_that_line(points):
    x = np.linspace(100, 600, points)
    assert microdelta.train(x, x / 7).predict([0, 250, 1000]) == pytest.approx(
        [0, 250 / 7, 1000 / 7], abs=1
    )


def test_a_few_points_on_a_curve_keep_it():
    x = np.arange(10.0)
    assert microdelta.train(x, x**2).predict([0, 4.5, 9]) == pytest.approx([0, 20.25, 81], abs=1.5)


def wandering(seed):
    rng = np.random.default_rng(seed)
    x = np.cumsum(rng.normal(0, 0.05, (4000, 6)), axis=0)
    x += rng.normal(0, 0.1 * (seed % 3) ** 2, x.shape)
    noise = np.convolve(rng.normal(0, 0.04, 4000), np.ones(50), "same")
    return x, x @ rng.normal(size=6) + noise


@pytest.mark.parametrize("seed", [70, 138], ids=["hidden units far out", "a lead that is luck"])
def test_wandering_sensors_that_mislead_one_trial(seed):
    x, y = wandering(seed)
    line = LinearRegression().fit(x[:2000], y[:2000]).predict(x[2000:])
    model = microdelta.train(x[:2000], y[:2000])
    assert rmse(model.predict(x[2000:]), y[2000:]) < 1.1 * rmse(line, y[2000:])


def test_a_rare_class_is_not_decayed_away():
    x = np.random.default_rng(2).normal(size=(1500, 4))
    assert microdelta.train(x, x[:, 0] + x[:, 1] > 3.3).predict([3, 3, 0, 0]) == 1


def test_the_deepest_network_learns():
    x = np.random.default_rng(0).normal(size=(600, 3))
    y = x[:, 0] * x[:, 1]
    assert microdelta.train(x, y, hidden=(16,) * 7).evaluate(x, y)["rmse"] < 0.2
