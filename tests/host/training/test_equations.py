"""One test for each of the handbook's equations, with numbers to redo on paper."""

from math import log

import numpy as np
import pytest
from pytest import approx

from microdelta.training import rules
from microdelta.training.activations import ACTIVATIONS
from microdelta.training.floats import (
    FloatLayer,
    backward,
    flatten,
    forward,
    loss,
    output_error,
    random_layers,
)
from microdelta.training.patterns import Patterns

LN3 = log(3)  # the net at which unipolar gives 3/4 and bipolar gives 1/2


def neuron(weights, bias, activation):
    return FloatLayer(np.array([weights], float), np.array([bias], float), activation)


def patterns(x, d):
    return Patterns(np.array(x, float), np.array(d, float)[:, None])


def after_each(layers, given, rule, c):
    *_, trained = rules.incremental(layers, given, rule, c, iter(range(len(given))))
    return [[*layer.weights[0], *layer.bias] for layer in trained]


def after_all(layers, given, rule, c):
    trained = next(rules.cumulative(layers, given, rule, c))
    return [[*layer.weights[0], *layer.bias] for layer in trained]


def test_32_20_the_error_is_the_sum_of_squares():
    # o = 3/4 and 1/2, d = 1 and 0: 1/16 + 1/4. `loss` gives it per pattern.
    assert 2 * loss("unipolar", np.array([[LN3], [0]]), np.array([[1], [0]])) == approx(5 / 16)


def test_32_21_the_gradient():
    # o = 3/4, d = 1, f' = 3/16, x = (2, -4): 2 (o - d) f' x = (-3/16, 3/8).
    layers, into = [neuron([0, 0], LN3, "unipolar")], [neuron([0, 0], 0, "unipolar")]
    seen, net = forward(layers, np.array([[2.0, -4.0]]))
    backward(layers, seen, output_error("unipolar", net, np.array([[1.0]])), into)
    assert -2 * into[0].weights[0] == approx([-3 / 16, 3 / 8])


def test_32_22_unipolar():
    assert ACTIVATIONS["unipolar"].output(LN3) == approx(3 / 4)  # 1 / (1 + 1/3)
    assert ACTIVATIONS["unipolar"].slope(3 / 4) == approx(3 / 16)


def test_32_23_bipolar_is_tanh_of_half_the_net():
    assert ACTIVATIONS["bipolar"].output(LN3) == approx(1 / 2)  # (3 - 1) / (3 + 1)
    assert ACTIVATIONS["bipolar"].slope(1 / 2) == approx(3 / 8)


def test_32_24_the_cumulative_delta_rule_sums_with_the_weights_held_still():
    # Both nets are 0, so o = 0 and f' = 1/2. With c = 1/10, and a last input of 1 for the bias:
    # (1, 2, 1) (+1) / 20 + (3, -1, 1) (-1) / 20
    given = patterns([[1, 2], [3, -1]], [1, -1])
    assert after_all([neuron([0, 0], 0, "bipolar")], given, "delta", 0.1) == [
        approx([-0.1, 0.15, 0])
    ]


def test_32_25_the_incremental_delta_rule_changes_after_each_pattern():
    # With c = ln 3, the first pattern (o = 0, f' = 1/2, d = 1) makes w = b = c/2. The second
    # then has net = ln 3, o = 1/2, f' = 3/8 and d = -1, and adds c (3/8) (-3/2) = -9c/16.
    given = patterns([[1], [1]], [1, -1])
    assert after_each([neuron([0], 0, "bipolar")], given, "delta", LN3) == [approx([-LN3 / 16] * 2)]


@pytest.mark.parametrize("update", [after_each, after_all])
def test_32_26_backpropagation_carries_the_error_back_through_the_old_weights(update):
    # x = 2. Hidden: net 0, o = 1/2, f' = 1/4. Output: net = 4/2 - 2 = 0, o = 1/2, f' = 1/4.
    # d = 1, so the output's f' E = 1/8, and the hidden unit's is (1/4) 4 (1/8) = 1/8. c = 1.
    layers = [neuron([0], 0, "unipolar"), neuron([4], -2, "unipolar")]
    hidden, output = update(layers, patterns([[2]], [1]), "backprop", 1)
    assert hidden == approx([2 / 8, 1 / 8])
    assert output == approx([4 + 1 / 16, -2 + 1 / 8])


@pytest.mark.parametrize("activation", ACTIVATIONS)
def test_lms_takes_the_net_whatever_the_activation(activation):
    # c = 1/10. First net = 3, d - net = -2: w = 1 - 0.4, b = 1 - 0.2. Then, with those,
    # net = 1.4 and d - net = -2.4; or, with the first weights, net = 2 and d - net = -3.
    layers, given = [neuron([1], 1, activation)], patterns([[2], [1]], [1, -1])
    assert after_each(layers, given, "lms", 0.1) == [approx([0.6 - 0.24, 0.8 - 0.24])]
    assert after_all(layers, given, "lms", 0.1) == [approx([0.6 - 0.3, 0.8 - 0.3])]


@pytest.mark.parametrize("last", ["softmax", "linear", "unipolar", "bipolar"])
@pytest.mark.parametrize("hidden", ["relu", "linear", "unipolar", "bipolar"])
def test_backward_equals_finite_differences(hidden, last):
    rng = np.random.default_rng(0)
    start = random_layers([3, 5, 4, 2], [hidden, hidden, last], rng)
    parameters, layers = flatten(
        [
            FloatLayer(*(rng.normal(size=a.shape) for a in (e.weights, e.bias)), e.activation)
            for e in start
        ]
    )
    x, wanted = rng.normal(size=(7, 3)), rng.dirichlet([1, 1], 7)
    change, changes = flatten(layers)
    seen, net = forward(layers, x)
    backward(layers, seen, output_error(last, net, wanted), changes)

    def total_error(index, move):
        parameters[index] += move
        error = len(x) * loss(last, forward(layers, x)[1], wanted)
        parameters[index] -= move
        return error if last == "softmax" else error / 2

    slopes = [(total_error(i, 1e-6) - total_error(i, -1e-6)) / 2e-6 for i in range(len(change))]
    assert np.abs(change).max() > 0.01
    assert -change == approx(slopes, rel=1e-5, abs=1e-6)
