"""Every backend scores and learns what is normal as the reference does, bit for bit."""

from array import array
from dataclasses import replace

import numpy as np
import pytest

import microdelta
from microdelta.monitoring.one_class import blank
from microdelta_firmware.compiler.emulator.machine import CORES
from microdelta_firmware.model.rules.settling import READY, SETTLED
from microdelta_firmware.model.state import read_state
from microdelta_firmware.model.tables import ONE
from microdelta_firmware.reference.forward import scale
from microdelta_firmware.reference.learner import Learner
from support.kernels import EVERY_TARGET, play
from support.machines import sensors
from udelta import ops


def check(target, network, readings, state=None):
    twin, calls, wanted = Learner(network, state), [], []
    for reading in readings:
        x = scale(network.inputs, reading)
        score = int(twin.head.strangeness(x))
        calls += [(ops.PREDICT, array("f", reading)), (ops.SCORE, None), (ops.UNUSUAL, None)]
        wanted += [int(score > ONE), score, int(twin.head.unusual(x))]
        if network.learns:
            twin.learn(x, 0)
            calls += [(ops.LEARN, None), (ops.WAITING, None)]
            wanted += [0, twin.memory.count["waiting"]]
    results, final = play(target, network, calls, state)
    if network.learns:
        got, expected = (read_state(network, each) for each in (final, twin.state))
        assert [name for name in got.dtype.names if np.any(got[name] != expected[name])] == []
    assert results == wanted
    assert {0, 1} <= set(results[:: len(calls) // len(readings)])


def steadied(network):
    return replace(network, head=replace(network.head, steady_bits=2))


@pytest.mark.parametrize("target", ["m4"])
def test_a_trained_model_and_what_it_is_taught(target):
    network = microdelta.train(sensors(120, 5), task="anomaly").network
    wild = np.full((2, 5), [[1e9], [-1e9]])
    check(target, network, [*sensors(3, 5, 1), *wild, *sensors(12, 5, 2, shift=45)])


@pytest.mark.parametrize("columns", [1, 51])
def test_frozen_models_with_no_layer_and_a_running_mean(columns):
    network = microdelta.train(sensors(80, columns), task="anomaly", learn="none").network
    assert not network.layers
    check("m0", steadied(network), [*sensors(8, columns, 1), *sensors(8, columns, 2, shift=34)])


def blank_after(lessons, columns, **changes):
    network = blank(np.full(columns, -20.0), np.full(columns, 60.0), None)
    network = replace(network, **{part: make(network) for part, make in changes.items()})
    twin = Learner(network)
    for x in scale(network.inputs, sensors(min(lessons, READY), columns)):
        twin.learn(x, 0)
    twin.memory.count["steps"] = twin.memory.count["counted"] = lessons
    return network, twin.state


@pytest.mark.parametrize(
    "target", [t for t in EVERY_TARGET if t not in ("m0", "m3", "m4", "viper-rv32imc")]
)
def test_a_blank_model_as_it_becomes_ready(target):
    network, state = blank_after(READY - 3, 3)
    check(target, network, [*sensors(6, 3, 1), *sensors(4, 3, 2, shift=33), [1e9, -1e9, 0]], state)


@pytest.mark.parametrize(("target", "lessons"), list(zip(CORES, (0, 250, SETTLED), strict=False)))
def test_long_runs_from_nothing_and_once_settled(target, lessons):
    network, state = blank_after(
        lessons,
        4,
        head=lambda network: steadied(network).head,
        rule=lambda network: replace(network.rule, pooling_bits=int(lessons == 250)),
    )
    scattered = np.random.default_rng(0).uniform(-140, 180, (80, 4))
    check(target, network, [*sensors(max(READY - lessons, 0) + 8, 4, 1), *scattered], state)
