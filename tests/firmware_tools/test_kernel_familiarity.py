"""Every backend tells an unfamiliar reading, and gets to know one, as the reference does."""

from array import array
from dataclasses import replace

import numpy as np
import pytest

from microdelta.monitoring.familiarity import with_blank_familiarity, with_familiarity
from microdelta_firmware.model.state import read_state
from microdelta_firmware.model.tables import ONE
from microdelta_firmware.reference.learner import Learner
from support.kernels import EVERY_TARGET, play
from support.networks import random_network, random_readings
from support.precise import random_precise
from udelta import ops


def near(network, rows, share, seed):
    """Readings over this share of each input's range."""
    center = network.inputs.center
    return center + share * (random_readings(network, rows, seed) - center)


def check(target, network, classes=0, lessons=ops.LEARN):
    """Usual readings, far ones, one wild input, and then the same again."""
    wild = near(network, 4, 0.1, 3)
    wild[:, 0] = [1e30, -np.inf, *near(network, 2, 3, 5)[:, 0]]
    readings = np.tile([*near(network, 8, 0.4, 1), *near(network, 8, 1, 2), *wild], (2, 1))
    twin, calls, wanted = Learner(network), [], []
    for number, reading in enumerate(readings):
        familiar = int(twin.strangeness(reading[None])[0] <= ONE)
        x = twin.scaled(reading)
        calls += [(ops.PREDICT, array("f", reading)), (ops.FAMILIAR, None)]
        wanted += [int(twin.predict(x)) if classes else 0, familiar]
        if not familiar or not classes:
            calls.append((ops.CONFIDENCE, None))
            wanted.append(familiar * ONE)
        if network.learns and classes:
            calls.append((lessons + ops.ARGUMENT * (number % classes), None))
            wanted.append(0)
            (twin.learn if lessons == ops.LEARN else twin.step)(x, number % classes)
    results, final = play(target, network, calls)
    assert results == wanted
    answers = [found for call, found in zip(calls, results, strict=True) if call[0] == ops.FAMILIAR]
    assert {0, 1} == set(answers)
    if network.learns:
        got, expected = (read_state(network, each) for each in (final, twin.state))
        assert [name for name in got.dtype.names if np.any(got[name] != expected[name])] == []


@pytest.mark.parametrize(
    "target", [t for t in EVERY_TARGET if t not in ("m0", "m3", "m4", "viper-rv32imc")]
)
def test_a_classifier_that_learns_a_new_class(target):
    network = random_network((5, 4, 3), learn="last", spare=1, replay=0)
    network = with_familiarity(network, near(network, 200, 0.3, 0), classes=True)
    few_places = replace(network.familiarity, taught=3)
    check(target, replace(network, familiarity=few_places), classes=4)


def test_many_classes_and_the_incremental_rule():
    network = random_network((21, 14), 16, learn="all", replay=0)
    check("m4", with_familiarity(network, near(network, 300, 0.3, 0), True), 14, ops.STEP)


def test_a_blank_classifier_knows_only_what_it_is_taught():
    network = random_network((2, 3, 2), learn="all", replay=0)
    rows = near(network, 50, 1, 0)
    check("m0", with_blank_familiarity(network, rows.min(axis=0), rows.max(axis=0)), classes=2)


@pytest.mark.parametrize(
    ("target", "network"),
    [("m0", random_network((3, 4, 2), 16, regress=True)), ("rv32", random_precise((14, 3, 1)))],
)
def test_frozen_regressions(target, network):
    check(target, with_familiarity(network, near(network, 200, 0.3, 0), classes=False))
