"""The viper kernel that an ESP32 gets from a laptop without llvmlite, as Xtensa code."""

import signal
from array import array
from dataclasses import replace

import numpy as np
import pytest

from microdelta_firmware.compiler.build import build_kernel
from microdelta_firmware.compiler.micropython.mpy import compile_source
from microdelta_firmware.compiler.targets import TARGETS
from microdelta_firmware.model.state import initial_state
from microdelta_firmware.reference import forward
from microdelta_firmware.reference.learner import Learner
from support import xtensa
from support.lessons import lessons
from support.networks import random_network
from udelta import ops

TARGET = TARGETS[xtensa.TARGET]


def probe(*lines):
    """A kernel that does nothing but this, for any operation but PREPARE."""
    head = ["def run(memory, op: int, data) -> int:", f"if op == {ops.PREPARE}:", " return 0"]
    source = "@micropython.viper\n" + "\n ".join([*head, *lines, "return 0\n"])
    module = compile_source(source, "kernel", TARGET.march)
    return replace(build_kernel(random_network((1, 2)), TARGET), module=module)


@pytest.mark.parametrize("shape", [(64, 32, 10), (601, 3, 2), (9, 8, 7, 6, 5, 4, 3)])
def test_large_and_deep_networks_learn_without_the_heap(shape):
    network = random_network(shape, learn="all", spare=2)
    calls, results, state = lessons(network, 30)
    played = xtensa.play(build_kernel(network, TARGET), calls, initial_state(network))
    assert played == xtensa.Played(results, state, allocated=0)


def test_each_kind_of_reading_is_taken_or_refused():
    network = random_network((6, 9, 7), seed=2)
    rows = np.random.default_rng(0).integers(0, 128, (12, 6)).tolist()
    kinds = [list, tuple, bytearray, *(lambda r, t=t: array(t, r) for t in "bBhHif")]
    calls = [(ops.PREDICT, kind(row)) for kind in kinds for row in rows]
    wanted = Learner(network).predict(forward.scale(network.inputs, rows)).tolist()
    refused = [
        ([0] * 5, ops.WRONG_LENGTH),
        ([0] * 7, ops.WRONG_LENGTH),
        (array("h", [0] * 7), ops.WRONG_LENGTH),
        ([0] * 5 + [float("nan")], ops.NOT_A_NUMBER),
        (array("d", [0] * 6), ops.WRONG_TYPE),
        (None, ops.WRONG_TYPE),
    ]
    calls += [(ops.PREDICT, data) for data, _ in refused]
    results = xtensa.play(build_kernel(network, TARGET), calls, b"").results
    assert len(set(wanted)) > 1
    assert results == wanted * len(kinds) + [result for _, result in refused]


@pytest.mark.parametrize(
    ("fault", "message"),
    [
        ("ptr32(int(ptr8(data)) + 2)[0] = 1", f"-{signal.SIGBUS:d} "),
        ("ptr8(data)[8] = 1", "out of bounds"),
        ("print(op)", f"-{signal.SIGILL:d} "),
    ],
)
def test_the_rig_shows_a_fault(fault, message):
    with pytest.raises(AssertionError, match=message):
        xtensa.play(probe(fault), [(0, bytearray(8))], b"")


def test_the_rig_counts_instructions_helpers_and_allocations():
    # Each turn is `mov`, `movi`, `sub` and `mov` for the subtraction, and `mov` and `bnez`.
    countdown = probe("while op:", " op -= 1")
    short, long = xtensa.profile(countdown, [(10, None), (110, None)], b"")
    assert long.instructions["run"] - short.instructions["run"] == 600
    assert long.helper_calls == short.helper_calls > 0
    played = xtensa.play(probe("return op << 28"), [(3, None), (4, None)], b"")
    assert (played.results, played.allocated) == ([3 << 28, 4 << 28], 1)
