"""Regressions with default settings: exact where the rows are, and a line where they show one."""

import numpy as np
import pytest

import microdelta
from microdelta import MicrodeltaError
from microdelta.training.quantities.curves import Curve, Fit


def celsius(counts):
    """A 10k thermistor under a 10k resistor, on a 16-bit converter."""
    return 1 / (1 / 298.15 + np.log(counts / (65535 - counts)) / 3950) - 273.15


def test_a_clean_curve_gets_the_precise_format_and_keeps_it_in_its_file():
    counts = np.random.default_rng(0).integers(5000, 58000, (1000, 1))
    model = microdelta.train(counts[:500], celsius(counts[:500]), hidden=8)
    model = microdelta.Model.from_bytes(model.to_bytes())
    found = model.evaluate(counts[500:], celsius(counts[500:]))
    assert model.network.bits == 32 and model.network.shape == (1, 8, 1)
    assert found["rmse"] < found["max_error"] < 0.02
    assert model.history.validation.fixed < model.history.validation.max_error < 0.01


def test_a_table_of_a_few_points_is_better_than_straight_pieces():
    points, counts = np.linspace(5000, 58000, 10), np.linspace(5000, 58000, 300)
    model = microdelta.train(points[:, None], celsius(points).round(2))
    pieces = np.abs(np.interp(counts, points, celsius(points)) - celsius(counts)).max()
    assert model.evaluate(counts[:, None], celsius(counts))["max_error"] < pieces / 2


def test_a_ripple_is_not_taken_for_noise():
    x = np.random.default_rng(0).uniform(-1, 1, (900, 2))
    torque = x[:, 1] + 0.05 * np.sin(4 * np.pi * x[:, 0])
    model = microdelta.train(x[:500], torque[:500], hidden=16)
    assert model.evaluate(x[500:], torque[500:])["rmse"] < 0.002


@pytest.mark.parametrize("noise, bits", [(0.002, [32]), (3, [8, 16])])
def test_a_small_difference_of_large_values_is_as_good_as_the_line(noise, bits):
    rng = np.random.default_rng(0)
    ground, height = rng.normal(1000, 40, 600), rng.uniform(0, 30, 600)
    x, y = np.column_stack([ground, ground - 0.12 * height]), height + rng.normal(0, noise, 600)
    model = microdelta.train(x, y)
    found = model.history.validation
    assert found.fixed < 1.05 * found.linear < 1.2 * noise and model.network.bits in bits


def test_counts_near_the_top_of_24_bits_stay_apart():
    counts = 16_000_000 + np.arange(41.0)[:, None]
    model = microdelta.train(counts, np.arange(41) * 0.25)
    assert model.predict(counts) == pytest.approx(np.arange(41) * 0.25, abs=1e-5)


def test_longer_training_costs_nothing():
    rng = np.random.default_rng(0)
    counts = rng.integers(5000, 58000, (400, 1))
    y = celsius(counts[:, 0]) + rng.normal(0, 0.1, 400)
    usual, longer = (microdelta.train(counts, y, epochs=each) for each in (None, 500))
    assert longer.evaluate(counts, y)["rmse"] < 1.02 * usual.evaluate(counts, y)["rmse"] < 0.11


def test_the_slopes_of_a_curve_are_those_of_its_errors():
    rng, curve = np.random.default_rng(0), Curve(4, 3, 2, "bipolar")
    fit = Fit(curve, rng.normal(size=(4, 5)), rng.normal(size=(2, 5)))
    parameters = rng.normal(size=curve.size)
    errors, slopes = fit.linearized(parameters)
    nudged = [errors - fit.errors(parameters + 1e-7 * each) for each in np.eye(curve.size)]
    assert np.array(nudged) / 1e-7 == pytest.approx(slopes, abs=1e-5)


def test_classes_are_refused_the_precise_format():
    with pytest.raises(MicrodeltaError, match="for quantities"):
        microdelta.train([[0], [1]], ["a", "b"], bits=32, epochs=1)


def test_counts_that_float32_cannot_hold_are_named():
    steps = np.arange(0, 4100, 100.0)
    assert "24 bits" in microdelta.train(1e9 + steps[:, None], steps + 0.5).history.note


@pytest.mark.parametrize(("points", "worst"), [(4, 4.0), (5, 0.5), (8, 0.5)])
def test_a_table_that_is_steep_at_one_end_is_followed_between_its_points(points, worst):
    def counts(cm):  # an infrared range finder
        return (33500 / (cm[:, None] + 2)).round()

    table, between = np.linspace(10, 80, points), np.linspace(10, 80, 200)
    model = microdelta.train(counts(table), table)
    assert model.evaluate(counts(between), between)["max_error"] < worst


@pytest.mark.parametrize(("wavering", "bits"), [(0, "auto"), (0.2, "auto"), (0, 16)])
def test_many_readings_of_a_few_weights_give_no_staircase(wavering, bits):
    rng, grams = np.random.default_rng(0), np.repeat([0.0, 100, 200, 500], 50)
    counts = 8000 + 420 * grams[:, None] + rng.normal(0, 300, (200, 1))
    model = microdelta.train(
        counts, grams + rng.normal(0, wavering, 200), task="regress", bits=bits
    )
    between = np.linspace(0, 500, 50)
    found = model.evaluate(8000 + 420 * between[:, None], between)
    assert found["max_error"] < 2 and not found["unfamiliar"]
    assert "only a few levels" in model.history.note


def test_a_few_weights_at_many_temperatures_still_compensate():
    def readings(grams):
        celsius = rng.uniform(0, 50, len(grams))
        return np.c_[420 * grams * (1 + celsius / 500) + rng.normal(0, 20, len(grams)), celsius]

    rng, grams = np.random.default_rng(0), np.repeat([0.0, 100, 200, 500], 100)
    model, between = (
        microdelta.train(readings(grams), grams, task="regress"),
        np.linspace(0, 500, 50),
    )
    assert model.evaluate(readings(between), between)["max_error"] < 1
