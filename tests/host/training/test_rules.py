"""Every rule, update mode and activation, from rows to a fixed-point model."""

import runpy
from pathlib import Path

import numpy as np
import pytest

import microdelta
from microdelta import MicrodeltaError
from support.tasks import blobs, plane

SLOPED = ("unipolar", "bipolar", "linear", "relu")
HARD = ("hard_unipolar", "hard_bipolar")
PAIRS = [
    *(("lms", activation) for activation in SLOPED + HARD),
    *((rule, activation) for rule in ("delta", "backprop") for activation in SLOPED),
]
EPOCHS = {"incremental": 8, "cumulative": 150, "minibatch": 150}
XOR = [[0, 0], [0, 1], [1, 0], [1, 1]], [0, 1, 1, 0]


@pytest.mark.parametrize("update", EPOCHS)
@pytest.mark.parametrize(("rule", "activation"), PAIRS)
def test_each_rule_classifies_in_fixed_point(rule, activation, update):
    model = microdelta.train(
        *blobs(60), rule=rule, activation=activation, update=update, epochs=EPOCHS[update], bits=8
    )
    x, y = blobs(seed=1)
    assert model.network.layers[0].activation == activation
    assert model.evaluate(x, y)["accuracy"] > 0.98
    assert np.all(np.array(model.labels)[model.predict_proba(x).argmax(axis=1)] == model.predict(x))


@pytest.mark.parametrize("update", EPOCHS)
@pytest.mark.parametrize(("rule", "activation"), [("lms", "linear"), *PAIRS[6:]])
def test_each_rule_fits_a_quantity_in_fixed_point(rule, activation, update):
    model = microdelta.train(
        *plane(60), rule=rule, activation=activation, update=update, epochs=3 * EPOCHS[update]
    )
    result = model.evaluate(*plane(seed=1))
    assert result["rmse"] < 0.5  # the mean would give 2.2
    assert result["rmse"] == pytest.approx(result["float_rmse"], rel=0.02)


@pytest.mark.parametrize("activation", HARD)
def test_a_hard_output_is_on_for_its_own_class_only(activation):
    x, y = blobs()
    model = microdelta.train(x, y, rule="lms", activation=activation, epochs=10)
    assert np.mean(model.predict_proba(x).max(axis=1) == 1) > 0.98


@pytest.mark.parametrize("update", EPOCHS)
@pytest.mark.parametrize("activation", ["bipolar", "unipolar", "relu"])
def test_backpropagation_solves_xor(activation, update):
    model = microdelta.train(*XOR, hidden=(6,), activation=activation, update=update, epochs=500)
    assert model.predict(XOR[0]).tolist() == XOR[1]


def test_one_layer_cannot_solve_xor():
    assert microdelta.train(*XOR, rule="delta", epochs=500).evaluate(*XOR)["accuracy"] < 1


def test_the_delta_rule_separates_four_patterns_that_lms_does_not(tmp_path, capsys):
    example = Path(__file__).parents[3] / "examples" / "four_patterns" / "four_patterns.py"
    runpy.run_path(str(example))["main"](str(tmp_path / "plot.png"))
    assert capsys.readouterr().out == "lms: 3 of 4 right\ndelta: 4 of 4 right\n"
    assert (tmp_path / "plot.png").read_bytes().startswith(b"\x89PNG")


@pytest.mark.parametrize("rule", ["delta", "backprop"])
@pytest.mark.parametrize("activation", HARD)
def test_a_rule_that_needs_a_derivative_refuses_a_hard_threshold(rule, activation):
    with pytest.raises(MicrodeltaError, match=r"derivative.*--rule lms"):
        microdelta.train(*XOR, rule=rule, activation=activation)


@pytest.mark.parametrize("update", EPOCHS)
@pytest.mark.parametrize("rule", ["lms", "backprop"])
def test_a_diverging_run_stops_and_its_advice_works(rule, update):
    settings = {"rule": rule, "update": update, "epochs": EPOCHS[update]}
    with pytest.raises(MicrodeltaError, match=r"diverged.*Try --rate") as caught:
        microdelta.train(*plane(60), rate=5000, **settings)
    advised = float(str(caught.value).split()[-1].rstrip("."))
    assert microdelta.train(*plane(60), rate=advised, **settings).evaluate(*plane())["rmse"] < 0.6


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"rule": "delta", "hidden": (4,)}, "single layer"),
        ({"rule": "lms", "activation": "hard_bipolar"}, "--activation linear"),
        ({"rule": "hebb"}, "backprop, delta, lms"),
        ({"activation": "tanh"}, "bipolar"),
        ({"bits": 4}, "auto, 8, 16"),
        ({"rate": float("nan")}, "above 0"),
        ({"epochs": 0}, "whole number from 1"),
        ({"seed": -1}, "whole number from 0"),
        ({"hidden": "32"}, "layer sizes"),
        ({"hidden": (8, 0)}, "0 units"),
        ({"hidden": (10**9,)}, "1,024"),
        ({"hidden": (4,) * 8}, "9 layers"),
        ({"hop": 4}, "--window"),
        ({"hiden": 4}, "no option 'hiden'"),
    ],
)
def test_a_bad_option_is_refused_by_name(options, message):
    with pytest.raises(MicrodeltaError, match=message):
        microdelta.train(*plane(), **options)
