import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import microdelta
from microdelta.quantize import width
from microdelta.training import Options
from microdelta.training.columns import Columns
from microdelta.training.floats import FloatLayer, FloatNetwork, forward, random_layers
from microdelta_firmware.reference.forward import scale
from microdelta_firmware.reference.learner import Learner
from support.tasks import blobs, plane


@settings(max_examples=120, derandomize=True, deadline=None, database=None)
@given(
    shape=st.lists(st.sampled_from([1, 2, 7, 32, 300]), min_size=2, max_size=4),
    hidden=st.sampled_from(["relu", "linear", "unipolar", "bipolar"]),
    last=st.sampled_from(["softmax", "linear", "relu", "bipolar", "hard_unipolar"]),
    size=st.sampled_from([0, 1e-3, 1, 3]),
    bits=st.sampled_from([8, 16]),
    learn=st.sampled_from(["all", "last", "none"]),
)
def test_any_network_passes_the_overflow_proof_and_keeps_its_sums(
    shape, hidden, last, size, bits, learn
):
    rng = np.random.default_rng(0)
    x = rng.normal(1000, 3, (50, shape[0]))
    start = random_layers(shape, [hidden] * (len(shape) - 2) + [last], rng)
    layers = tuple(FloatLayer(size * e.weights, size * e.bias, e.activation) for e in start)
    floats = FloatNetwork(Columns.measure(x, 4, range(shape[0])), layers)
    network = width.narrowest(floats, (x, None), Options(bits=bits, learn=learn, replay=0))
    net = forward(layers, floats.inputs.standardize(x))[1]
    fixed = Learner(network).scores(scale(network.inputs, x)) * network.layers[-1].sum_unit
    bound = (0.15 if bits == 8 else 0.02) * max(np.abs(net).max(), 0.2)
    assert np.std(fixed - net) < bound
    assert np.abs(np.mean(fixed - net, axis=0)).max() < 0.02 + bound / 10
    learners = {"all": len(layers), "last": 1, "none": 0}[learn]
    assert sum(layer.learns for layer in network.layers) == learners


def test_the_widest_layer_is_proven_too():
    rng = np.random.default_rng(0)
    x, weights = rng.normal(size=(30, 4096)), rng.normal(size=(4096, 2))
    model = microdelta.from_weights([weights], x, bits=16)
    assert model.predict(x) == pytest.approx(x @ weights, abs=0.1 * (x @ weights).std())


def test_auto_is_narrow_for_easy_classes_and_wide_for_a_precise_quantity():
    assert microdelta.train(*blobs(), epochs=100).network.bits == 8
    assert microdelta.train(*plane(), epochs=100).network.bits == 16


def test_auto_is_wide_where_8_bits_cannot_see_the_boundary():
    rng = np.random.default_rng(0)
    level, difference = rng.normal(size=1000), rng.normal(0, 0.03, 1000)
    x, y = np.column_stack([level, level + difference]), difference > 0
    auto, narrow = (
        microdelta.from_weights([[[-1e2], [1e2]]], x, y, labels=[False, True], bits=bits)
        for bits in ("auto", 8)
    )
    assert auto.network.bits == 16
    assert auto.evaluate(x, y)["accuracy"] > narrow.evaluate(x, y)["accuracy"] + 0.1


@pytest.mark.parametrize("bits", [8, 16])
def test_layers_that_learn_have_headroom_and_spare_outputs(bits):
    network = microdelta.train(*blobs(), epochs=50, bits=bits, spare_classes=4).network
    assert (network.head.outputs, network.layers[-1].rows) == (3, 7)
    assert all(1.3 * np.abs(layer.weights).max() < layer.weight_limit for layer in network.layers)


def test_a_frozen_model_has_no_spare_outputs():
    network = microdelta.train(*blobs(), epochs=50, learn="none").network
    assert not network.learns and network.layers[-1].rows == 3
