"""What 8 bits cost, and the ways to lose less."""

import numpy as np

from microdelta.quantize.class_loss import is_bearable
from microdelta.quantize.rounding import balanced, compensated
from microdelta.training.columns import Columns
from microdelta.training.floats import FloatNetwork, forward, random_layers


def test_errors_cancel_on_inputs_that_move_together():
    rng = np.random.default_rng(0)
    x = np.round(20 * rng.normal(size=(500, 1)) + 3 * rng.normal(size=(500, 150))).astype(int)
    x[:, 7] = 5
    weights = rng.uniform(-20, 20, (16, 150))
    moved = compensated(weights, x, 20)
    plain, better = ((x @ (np.round(each) - weights).T).std(axis=0) for each in (weights, moved))
    assert better.mean() < plain.mean() / 3
    assert np.abs(moved).max() <= 20 and np.abs(moved - weights).max() < 1


def test_quiet_units_get_louder_and_the_function_stays():
    rng = np.random.default_rng(0)
    x, layers = rng.normal(size=(99, 4)), random_layers([4, 8, 6, 3], ["relu"] * 3, rng)
    floats = FloatNetwork(Columns(np.zeros(4), np.ones(4), 9.0), layers)
    (before, net), (after, same) = (forward(f.layers, x) for f in (floats, balanced(floats, x)))
    np.testing.assert_allclose(same, net, atol=1e-5)
    assert after[1].mean() > 1.2 * before[1].mean() and after[1].max() < 1.001 * before[1].max()


def test_the_same_changes_cost_less_where_close_calls_are_guesses_anyway():
    rng = np.random.default_rng(0)
    lead = rng.uniform(-3, 3, 4000)
    floating = np.column_stack([0 * lead, lead])
    fixed = floating + rng.normal(0, 0.1, floating.shape)
    assert is_bearable(floating, fixed, (lead + rng.logistic(size=4000) > 0) * 1)
    assert not is_bearable(floating, fixed, (lead > 0) * 1)
    assert not is_bearable(floating, fixed, None)
