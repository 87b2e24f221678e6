"""Every backend predicts as the reference does, bit for bit."""

from array import array
from dataclasses import replace

import numpy as np
import pytest

from microdelta_firmware.compiler.build import build_kernel
from microdelta_firmware.compiler.emulator.machine import CORES
from microdelta_firmware.compiler.targets import TARGETS
from microdelta_firmware.reference import forward
from microdelta_firmware.reference.learner import Learner
from support.kernels import EVERY_TARGET, OWN_LOOPS, play, play_on_board
from support.networks import random_network, random_readings
from udelta import ops

HIDDEN = ("relu", "relu", "relu", "linear", "unipolar", "bipolar", "hard_unipolar", "hard_bipolar")
FAR = (np.inf, -np.inf, 3e38, -3e38, 1e-44, -1e-44, 0.0, -0.0, 2.0**31, -(2.0**24) - 2)


def check(target, network, rows=6):
    inputs = len(network.inputs)
    readings = [*random_readings(network, rows), *([value] * inputs for value in FAR[:2])]
    readings.append(np.resize(FAR, inputs))
    learner, last = Learner(network), network.layers[-1]
    x = forward.scale(network.inputs, readings)
    outputs = [array("f", [0] * last.rows) for _ in readings]
    calls = []
    for reading, out in zip(readings, outputs, strict=True):
        after = (ops.CONFIDENCE, None) if not network.head.values else (ops.RESULT, out)
        calls += [(ops.PREDICT, array("f", reading)), after]
    results, _ = play(target, network, calls)
    if not network.head.values:
        assert results[::2] == learner.predict(x).tolist()
        assert results[1::2] == forward.confidence(last, learner.scores(x)).tolist()
    else:
        assert not any(results)
        wanted = forward.unscale(network.head.scaling, learner.predict(x))
        assert np.array(outputs, np.float32).tobytes() == wanted.tobytes()


def draw_network(seed):
    rng = np.random.default_rng(seed)
    sizes = (1, 1, 2, 3, 4, 5, 7, 8, 12, 13, 17, 31, 32, 45, 70)
    regress = bool(rng.integers(2))
    outputs = ("softmax", "softmax", "linear", "unipolar", "bipolar", "hard_bipolar")
    return random_network(
        rng.choice(sizes, rng.integers(2, 5)).tolist(),
        int(rng.choice([8, 8, 16])),
        seed=seed,
        hidden=str(rng.choice(HIDDEN)),
        output=str(rng.choice(outputs)),
        regress=regress,
        learn=str(rng.choice(["none", "none", "none", "last"])),
        extreme=seed % 5 == 0,
    )


@pytest.mark.parametrize("target", EVERY_TARGET)
def test_random_networks(target):
    first = 100 * EVERY_TARGET.index(target)
    for seed in range(first, first + (8 if target in CORES else 2)):
        check(target, draw_network(seed))


@pytest.mark.parametrize("target", OWN_LOOPS)
@pytest.mark.parametrize(
    ("shape", "extreme"),
    [((64, 32, 10), True), ((1023, 7, 2), True), ((1101, 35, 3), False), ((1101, 35, 3), True)],
)
def test_large_layers(target, shape, extreme):
    check(target, random_network(shape, regress=True, extreme=extreme), rows=2)


@pytest.mark.parametrize("target", OWN_LOOPS)
def test_the_fallback_reads_each_cores_packing(target, sim_port):
    """After a firmware upgrade, the bytecode works on the image that was made for the core."""
    network = random_network((37, 33, 5), seed=3)
    layers = [replace(each, weights=each.weights * 2 // 256 * 255) for each in network.layers]
    network = replace(network, layers=tuple(layers))
    kernel, readings = build_kernel(network, TARGETS[target]), random_readings(network, 5)
    calls = [
        call for row in readings for call in ((ops.PREDICT, row.tolist()), (ops.CONFIDENCE, None))
    ]
    results, _ = play_on_board(sim_port, kernel, calls, b"", kernel.fallback)
    scores = Learner(network).scores(forward.scale(network.inputs, readings))
    assert results[::2] == scores.argmax(axis=1).tolist()
    assert results[1::2] == forward.confidence(layers[-1], scores).tolist()
