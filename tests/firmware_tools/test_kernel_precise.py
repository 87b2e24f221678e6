"""The precise format: every backend against the reference, and the reference against floats."""

from array import array
from dataclasses import replace

import numpy as np
import pytest

from microdelta_firmware.errors import MicrodeltaError
from microdelta_firmware.model.precise import FULL, NET_BITS, PreciseScaling
from microdelta_firmware.reference import forward, precise
from microdelta_firmware.reference.learner import Learner
from support.kernels import EVERY_TARGET, play
from support.networks import random_readings
from support.precise import random_precise
from udelta import ops


def check(target, network):
    scaling = network.inputs
    corners = np.random.default_rng(0).choice([-np.inf, 0, np.inf], (8, len(scaling)))
    rows = np.vstack([random_readings(network, 24), corners, scaling.center])
    outputs = [array("f", bytes(4 * network.head.outputs)) for _ in rows]
    calls = []
    for row, out in zip(rows, outputs, strict=True):
        calls += [(ops.PREDICT, array("f", row)), (ops.RESULT, out)]
    assert not any(play(target, network, calls)[0])
    learner = Learner(network)
    expected = learner.head.real(learner.predict(forward.scale(scaling, rows)))
    assert np.array_equal(outputs, expected) and len(np.unique(expected)) > 16


@pytest.mark.parametrize("target", EVERY_TARGET)
def test_every_backend_equals_the_reference(target):
    check(target, random_precise((6, 9, 6), shift=0))


@pytest.mark.parametrize(
    "shape, hidden, shift",
    [((1, 1), "relu", 0), ((3, 5, 4, 2), "relu", -3), ((2, 3, 1), "unipolar", 2)],
)
def test_other_shapes_and_activations(shape, hidden, shift):
    check("m0", random_precise(shape, hidden, shift))


def test_the_spline_is_odd_rises_and_follows_tanh():
    net = np.arange(-FULL - 4096, FULL + 4096, 1021)
    y = precise.bipolar(net)
    assert np.array_equal(precise.bipolar(-net), -y) and np.abs(y).max() <= FULL
    assert np.abs(y / FULL - np.tanh(net / 2 ** (NET_BITS + 1))).max() < 5e-6
    assert np.diff(y).min() > -32  # it falls by no more than its rounding


@pytest.mark.parametrize("center, reach", [(16e6, 140), (2**23, 2**26), (-8e6, 1e3)])
def test_whole_numbers_keep_all_their_bits(center, reach):
    scaling = PreciseScaling.covering(np.array([center]), np.array([reach]))
    counts = center + np.arange(-20, 21)[:, None]
    assert np.array_equal(forward.unscale(scaling, forward.scale(scaling, counts)), counts)


def test_a_layer_that_could_overflow_is_refused():
    network = random_precise((3, 4, 1))
    first, last = network.layers
    with pytest.raises(MicrodeltaError, match="overflow"):
        replace(network, layers=(first, replace(last, bias=last.bias + np.sign(last.bias) * 16)))
