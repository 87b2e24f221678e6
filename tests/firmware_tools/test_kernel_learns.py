"""Every backend learns as the reference does, bit for bit."""

import ast
from array import array

import numpy as np
import pytest

from microdelta_firmware.compiler.emulator.machine import CORES
from microdelta_firmware.compiler.kernel.operations import describe
from microdelta_firmware.compiler.micropython.bytecode_entry import bytecode_module
from microdelta_firmware.compiler.targets import TARGETS
from microdelta_firmware.model.state import initial_state, read_state
from support.kernels import EVERY_TARGET, OWN_LOOPS, play
from support.lessons import lessons
from support.networks import random_network, random_readings
from udelta import ops

HIDDEN = ("relu", "relu", "relu", "linear", "unipolar", "bipolar", "hard_bipolar")
OUTPUTS = ("softmax",) * 3 + ("linear", "relu", "unipolar", "bipolar", "hard_unipolar")


def draw_network(seed):
    rng = np.random.default_rng(seed)
    regress = seed % 3 == 0
    return random_network(
        rng.choice((1, 2, 3, 4, 5, 7, 8, 13, 17, 32, 45), rng.integers(2, 5)).tolist(),
        int(rng.choice([8, 8, 16])),
        seed=seed,
        hidden=str(rng.choice(HIDDEN)),
        output=str(rng.choice(OUTPUTS)),
        regress=regress,
        learn=str(rng.choice(["all", "all", "all", "last"])),
        spare=0 if regress else int(rng.integers(4)),
        extreme=seed % 5 == 0,
        replay=None if regress else [None, 0, 1, 5][rng.integers(4)],
        lms=seed % 4 == 0,
    )


def check(target, network, count, **options):
    calls, wanted, state = lessons(network, count, **options)
    results, final = play(target, network, calls)
    got, expected = (read_state(network, each) for each in (final, state))
    assert [name for name in got.dtype.names if not np.all(got[name] == expected[name])] == []
    assert results == wanted
    assert final == state != initial_state(network)


@pytest.mark.parametrize("target", EVERY_TARGET)
def test_random_networks(target):
    first = 100 * EVERY_TARGET.index(target)
    for seed in range(first, first + (3 if target in CORES else 1 if "viper" in target else 2)):
        check(target, draw_network(seed), 24, seed=seed)


@pytest.mark.parametrize("target", [*OWN_LOOPS, "x64", "bytecode"])
def test_long_runs_new_classes_and_a_ring_that_wraps(target):
    network = random_network((5, 6, 2), learn="all", spare=1, replay=6)
    check(target, network, 120, seed=1, operations=[ops.LEARN], run=36)


@pytest.mark.parametrize("target", ["m0", "bytecode"])
@pytest.mark.parametrize("regress", [False, True])
def test_origins_that_slide_and_targets_that_step(target, regress):
    network = random_network((3, 4, 2), learn="all", regress=regress)
    check(target, network, 60, operations=[ops.LEARN])
    moved = read_state(network, lessons(network, 39, operations=[ops.LEARN])[2])["origin"]
    assert np.any(moved != network.inputs.origin)


@pytest.mark.parametrize("target", OWN_LOOPS)
@pytest.mark.parametrize("shape", [(64, 32, 10), (601, 3, 2), (3, 300, 2)])
def test_large_layers(target, shape):
    check(target, random_network(shape, learn="all", spare=2), 12)


class CheckEveryResult(ast.NodeTransformer):
    def visit_BinOp(self, node):
        return ast.Call(ast.Name("small", ast.Load()), [self.generic_visit(node)], [])


def small(value):
    assert -(1 << 30) <= value < 1 << 30
    return value


@pytest.mark.parametrize("seed", range(0, 30, 5))
def test_no_number_leaves_the_small_integers(seed):
    """Beyond them bytecode would allocate, and soon after machine code would overflow."""
    network = draw_network(seed)
    program = describe(network, TARGETS["bytecode"].core, wraps=False)
    memory, start = bytearray(program.lay_out()), program.image + initial_state(network)
    memory[: len(start)] = start
    tree, scope = ast.parse(bytecode_module(program, 64)), {"small": small}
    exec(ast.unparse(CheckEveryResult().visit(tree)), scope)
    calls, results, state = lessons(network, 16, seed, rate=15)
    found = [scope["run"](memory, *call) for call in [(ops.PREPARE, None), *calls]]
    assert found[1:] == results
    assert memory[len(program.image) : len(start)] == state


def test_learning_leaves_the_last_predictions_confidence():
    network = random_network((6, 5, 3), learn="all", spare=1)
    reading = array("f", random_readings(network, 1)[0])
    teach = [(ops.LEARN + ops.ARGUMENT * 3, None), (ops.STEP + ops.ARGUMENT, None)]
    ask = [(ops.CONFIDENCE, None)]
    calls = [(ops.PREDICT, reading), *ask, *teach, *ask, (ops.INFER, None), *ask]
    results, _ = play("m0", network, calls)
    assert results[1] == results[4] != results[6]


def test_a_class_or_a_buffer_out_of_range_is_refused_and_changes_nothing():
    network = random_network((6, 5, 3), learn="all", spare=2)
    right, short = (bytearray(network.rule.gather_bytes(network) - less) for less in (0, 4))
    calls = [
        *(
            (op + ops.ARGUMENT * label, right)
            for op in (ops.LEARN, ops.STEP, ops.GATHER)
            for label in (-1, 4, 5)
        ),
        *((op, data) for op in (ops.GATHER, ops.APPLY) for data in (None, short)),
    ]
    results, state = play("m0", network, calls)
    assert set(results) == {ops.WRONG_LENGTH}
    assert state == initial_state(network)
    assert not any(right)
