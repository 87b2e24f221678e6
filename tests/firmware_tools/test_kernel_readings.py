"""Readings of every type are scaled as the reference scales them, and bad ones are refused."""

from array import array
from dataclasses import replace

import numpy as np
import pytest

from microdelta_firmware.compiler.build import build_kernel
from microdelta_firmware.compiler.targets import TARGETS
from microdelta_firmware.model.fronts import Row
from microdelta_firmware.model.heads import Quantities
from microdelta_firmware.model.layer import Layer
from microdelta_firmware.model.network import Network
from microdelta_firmware.model.scaling import Scaling
from microdelta_firmware.reference import forward
from support.boards import power_on
from support.kernels import MAIN_TARGETS, ON_BOARDS, play, play_on_board
from udelta import ops

LOW, HIGH = -2048, 2047


def echo(center, step):
    """A network whose outputs are its scaled inputs."""
    count = len(center)
    weights, bias = np.eye(count, dtype=np.int64), np.zeros(count, np.int64)
    layer = Layer(weights, bias, 16, "linear", 0, LOW, HIGH, 1.0, 1.0)
    targets = Scaling.around(np.zeros(count), np.ones(count), LOW, HIGH)
    return Network(Row(Scaling.around(center, step, LOW, HIGH), 1.0), (layer,), Quantities(targets))


def check(target, network, readings):
    outputs = [array("f", [0] * len(network.inputs)) for _ in readings]
    pairs = zip(readings, outputs, strict=True)
    calls = [call for reading, out in pairs for call in ((ops.PREDICT, reading), (ops.RESULT, out))]
    assert not any(play(target, network, calls)[0])
    scaled = forward.scale(network.inputs, [list(reading) for reading in readings])
    assert np.array_equal(outputs, forward.unscale(network.head.scaling, scaled))


@pytest.mark.parametrize("target", MAIN_TARGETS)
@pytest.mark.parametrize("finest", [0.05, 1e-5], ids=["short way", "long way"])
def test_every_integer_type_at_its_ends_and_between(target, finest):
    # Past 2^24 an integer is rounded to float32 first, and the last columns can tell.
    center = np.array([1, -100, 200, 40000, 2.0**25, -(2.0**30)])
    network = echo(center, [finest, 0.1, 3, 40, 8, 256])
    random, readings = np.random.default_rng(0), []
    for code in "bBhHi":
        ends = np.iinfo(code)
        near = center + random.uniform(-60, 60, (8, 6)) * [0.05, 1, 50, 500, 1, 50]
        rows = [[ends.min] * 6, [ends.max] * 6, [0] * 6, *np.clip(near, ends.min, ends.max)]
        readings += [array(code, map(int, row)) for row in rows]
    check(target, network, readings)


@pytest.mark.parametrize("target", MAIN_TARGETS)
def test_floats_of_every_size(target):
    sizes = 10.0 ** np.array([-25, -6, 0, 0, 7, 28])
    network = echo(sizes * [0, 1, 0, -900, 3, -1], sizes / 500)
    random = np.random.default_rng(1)
    near = network.inputs.center + sizes * random.normal(0, 2, (15, 6))
    patterns = random.integers(0, 0x7F80_0001, (15, 6), np.uint32).view(np.float32)
    signs = random.choice([-1, 1], patterns.shape)
    edges = [[value] * 6 for value in (0.0, -0.0, 1e-45, -1e-45, np.inf, -np.inf)]
    check(target, network, [array("f", row) for row in (*near, *patterns * signs, *edges)])


@pytest.mark.parametrize("target", MAIN_TARGETS)
def test_outputs_of_every_size(target):
    sizes = 10.0 ** np.array([-25, -3, 0, 4, 28])
    targets = Scaling.around(sizes * [0, 5, -1e4, 0.3, -2], sizes / 999, LOW, HIGH)
    network = replace(echo(np.zeros(5), np.ones(5)), head=Quantities(targets))
    values = np.random.default_rng(2).integers(LOW, HIGH, (30, 5)).tolist()
    check(target, network, [array("h", row) for row in ([0] * 5, [LOW] * 5, *values)])


@pytest.mark.parametrize("target", ON_BOARDS)
def test_lists_tuples_and_bytearrays(target):
    check(target, echo([0, 0, 0], [1, 1, 1]), [[1, -2.5, 300], (True, 7, 1e30), bytearray(b"abc")])


@pytest.mark.parametrize("target", MAIN_TARGETS)
def test_refusals_leave_the_last_prediction(target):
    out = array("f", [0] * 2)
    refused = [
        (ops.PREDICT, array("h", [1]), ops.WRONG_LENGTH),
        (ops.PREDICT, array("f", [1, 2, 3]), ops.WRONG_LENGTH),
        (ops.PREDICT, array("B"), ops.WRONG_LENGTH),
        (ops.PREDICT, array("f", [1, np.nan]), ops.NOT_A_NUMBER),
        (ops.RESULT, array("i", [0, 0]), ops.WRONG_TYPE),
        (ops.RESULT, array("f", [0]), ops.WRONG_LENGTH),
        (ops.RESULT, None, ops.WRONG_TYPE),
        (ops.LEARN, None, ops.WRONG_TYPE),
    ]
    if target in ON_BOARDS:
        refused += [(ops.PREDICT, wrong, ops.WRONG_LENGTH) for wrong in ([], [1], (1, 2, 3))]
        refused += [
            (ops.PREDICT, wrong, ops.WRONG_TYPE) for wrong in (None, "ab", 5, 1.5, {1: 2, 3: 4})
        ]
    calls = [(ops.PREDICT, array("h", [5, -9])), *(call[:2] for call in refused), (ops.RESULT, out)]
    results, _ = play(target, echo([0, 0], [1, 1]), calls)
    assert results == [0, *(call[2] for call in refused), 0]
    assert list(out) == [5, -9]


@pytest.mark.parametrize(("board", "target"), [("m0", "m0"), ("rv32", "rv32"), ("sim", "x64")])
def test_machine_code_reads_a_tuples_numbers_of_every_size(board, target, tmp_path):
    sizes = np.arange(0, 31, 2)
    network = echo(np.zeros(len(sizes)), 2.0 ** (sizes - 10))
    random = np.random.default_rng(3)
    whole = (random.uniform(-4, 4, (12, len(sizes))) * 2.0**sizes).astype(int)
    rows = [tuple(row) for row in whole.tolist()]
    rows += [tuple(row) for row in (whole[:3] / 2).astype(np.float32).tolist()]
    outputs = [array("f", [0] * len(sizes)) for _ in rows]
    calls = [
        call
        for row, out in zip(rows, outputs, strict=True)
        for call in ((ops.PREDICT, row), (ops.RESULT, out))
    ]
    with power_on(board, tmp_path) as port:
        play_on_board(port, build_kernel(network, TARGETS[target]), calls, b"")
    scaled = forward.scale(network.inputs, rows)
    assert np.array_equal(outputs, forward.unscale(network.head.scaling, scaled))
