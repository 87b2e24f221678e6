"""Xtensa machine code: what the tests for every target, which run it under QEMU, leave out."""

import itertools
import signal
import struct
from array import array
from contextlib import nullcontext

import pytest

from microdelta_firmware.compiler.build import build_kernel
from microdelta_firmware.compiler.cores import esp32s2
from microdelta_firmware.compiler.emit.xtensa.link import link
from microdelta_firmware.compiler.emulator.machine import load_machine
from microdelta_firmware.compiler.emulator.runner import Runner
from microdelta_firmware.compiler.micropython.mpy import unwrap_code
from microdelta_firmware.compiler.targets import TARGETS
from microdelta_firmware.model.state import initial_state
from support.kernels import UNDER_QEMU, play_to
from support.lessons import lessons
from support.networks import random_network, random_readings
from support.xtensa_machine import WITHOUT_MAC16, FaultError, qemu_machine
from udelta import ops

WORD = 1 << 32
VALUES = (0, 1, -1, 5, -37, 0x8765, 0x1234_5680, (1 << 31) - 1, -(1 << 31) + 1)


def signed(value, bits=32):
    return (value + (1 << (bits - 1))) % (1 << bits) - (1 << (bits - 1))


def branch(test):
    return f"li D, 1; {test}, .LBB; li D, 0; .LBB:"


# RISC-V on A and B, with the result in D, and what that should be.
MEANINGS = {
    "sub D, A, B": lambda a, b: a - b,
    "sub D, zero, B": lambda a, b: -b,
    "sh3add D, A, B": lambda a, b: 8 * a + b,
    "andn D, A, B": lambda a, b: a & ~b,
    "orn D, A, B": lambda a, b: a | ~b,
    "xnor D, A, B": lambda a, b: ~(a ^ b),
    "maxu D, A, B": lambda a, b: max(a % WORD, b % WORD),
    "sll D, A, B": lambda a, b: a << (b % 32),
    "srl D, A, B": lambda a, b: (a % WORD) >> (b % 32),
    "sra D, A, B": lambda a, b: a >> (b % 32),
    "slt D, A, B": lambda a, b: a < b,
    "sltu D, A, B": lambda a, b: a % WORD < b % WORD,
    "slti D, A, 700": lambda a, b: a < 700,
    "sltiu D, A, -2": lambda a, b: a % WORD < WORD - 2,
    "sltiu D, A, 5": lambda a, b: a % WORD < 5,
    "seqz D, A": lambda a, b: a == 0,
    "snez D, A": lambda a, b: a != 0,
    "sgtz D, A": lambda a, b: a > 0,
    "clz D, A": lambda a, b: 32 - (a % WORD).bit_length(),
    "addi D, A, -2047": lambda a, b: a - 2047,
    "andi D, A, -6": lambda a, b: a & -6,
    "andi D, A, 63": lambda a, b: a & 63,
    "slli D, A, 17": lambda a, b: a << 17,
    "srli D, A, 15": lambda a, b: (a % WORD) >> 15,
    "srli D, A, 16": lambda a, b: (a % WORD) >> 16,
    "sext.b D, A": lambda a, b: signed(a, 8),
    "th.ext D, A, 20, 3": lambda a, b: signed(a >> 3, 18),
    "th.extu D, A, 28, 4": lambda a, b: (a >> 4) % (1 << 25),
    "lui D, 1048574; addi D, D, -5": lambda a, b: -8197,
    "ori B, B, 1; rem D, A, B": lambda a, b: a - int(a / (b | 1)) * (b | 1),
    "ori B, B, 1; divu D, A, B": lambda a, b: (a % WORD) // ((b | 1) % WORD),
    "sb A, -3(sp); lb D, -3(sp)": lambda a, b: signed(a, 8),
    "addi t0, sp, 301; sh A, -303(t0); addi t0, t0, -1; lh D, -302(t0)": lambda a, b: signed(a, 16),
    # What is reshaped first.
    "li t0, 4; " + branch("blt t0, A"): lambda a, b: a > 4,
    "li t0, -1; " + branch("bltu t0, A"): lambda a, b: 0,
    "li t0, 4; " + branch("bgeu t0, A"): lambda a, b: a % WORD <= 4,
    "li t0, 5; " + branch("beq t0, A") + "; add D, D, t0": lambda a, b: 5 + (a == 5),
    "li t0, -999; sh3add D, t0, A": lambda a, b: a - 8 * 999,
    "li t0, -999; sh3add D, A, t0": lambda a, b: 8 * a - 999,
    "sw A, 0(sp); lui t0, 1048575; add t0, sp, t0; addi t0, t0, 2040; addi t1, t0, 16; "
    "lw D, 2040(t1)": lambda a, b: a,
    "sltu t0, A, B; th.mveqz A, B, t0; mv D, A": lambda a, b: min(a % WORD, b % WORD),
    "slti t0, A, 5; th.mvnez A, B, t0; add D, A, t0": lambda a, b: b + 1 if a < 5 else a,
    branch("blez A"): lambda a, b: a <= 0,
    branch("bgeu A, B"): lambda a, b: a % WORD >= b % WORD,
    f"li D, 1; blt A, B, .LBB; {'mul t0, t0, t0; ' * 50}li D, 0; .LBB:": lambda a, b: a < b,
}
# Every ESP32 has these, and none of QEMU's cores does.
HIGH_PRODUCTS = {
    "mulhu D, A, B": lambda a, b: ((a % WORD) * (b % WORD)) >> 32,
    "mulh D, A, B": lambda a, b: (a * b) >> 32,
    "mulhsu D, A, B": lambda a, b: (a * (b % WORD)) >> 32,
}


@pytest.mark.parametrize("under_qemu", [True, False])
def test_each_instruction_means_the_same_in_translation(under_qemu):
    meanings = MEANINGS if under_qemu else MEANINGS | HIGH_PRODUCTS
    cases = [
        (text, result)
        for text in meanings
        for result in (["a3"] if ".LBB" in text else ["a3", "a4", "a5"])  # also over an operand
    ]
    lines = ["run:", "addi sp, sp, -16", "addi sp, sp, 8"]
    for number, (text, result) in enumerate(cases):
        text = text.replace("A", "a4").replace("D", result).replace(".LBB", f".L__{number}")
        text = text.replace("B", "a5").replace("__", "BB")
        lines += ["mv a4, a1", "mv a5, a2", *text.split("; "), f"sw {result}, {4 * number}(a0)"]
    code = link("\n".join([*lines, "addi sp, sp, 8", "ret"]), {}).code
    ours = nullcontext(load_machine("esp32s2", code))
    with qemu_machine(WITHOUT_MAC16, code) if under_qemu else ours as machine:
        out = machine.allocate(4 * len(cases))
        for a, b in itertools.product(VALUES, VALUES):
            machine.call(0, out, a, b)
            found = struct.unpack(f"<{len(cases)}i", machine.read(out, 4 * len(cases)))
            wanted = {case: signed(meanings[case[0]](a, b)) for case in cases}
            assert dict(zip(cases, found, strict=True)) == wanted


def test_what_has_no_translation_is_compiled_without_extensions():
    text = "define i32 @run(i32 %a) {\n%b = call i32 @llvm.bswap.i32(i32 %a)\nret i32 %b\n}"
    code = esp32s2.CORE.machine_code(text, {}).code
    assert load_machine("esp32s2", code).call(0, 0x0102_0304) == 0x0403_0201


@pytest.mark.parametrize(
    ("target", "shape", "bits"),
    [
        # Between them, rows of 1, 2, 3, 16, 17 and 18 pairs, and 1 to 5 rows.
        ("esp32", (36, 33, 32, 5, 4, 2, 3, 1, 2), 8),
        ("esp32", (36, 33, 32, 5, 4, 2, 3, 1, 2), 16),
        ("esp32", (5, 40, 850, 2), 8),  # the second layer is too large for them
        ("esp32-psram", (40, 32, 6, 3), 8),
    ],
)
def test_each_form_of_the_mac16_loops_learns_as_the_reference(target, shape, bits):
    network = random_network(shape, bits, seed=1, learn="all", spare=1)
    calls, results, state = lessons(network, 6)
    kernel = build_kernel(network, TARGETS[target])
    with qemu_machine(UNDER_QEMU[target], unwrap_code(kernel.module)) as machine:
        assert play_to(Runner(kernel, initial_state(network), machine), calls) == (results, state)


def test_our_emulator_counts_the_instructions_that_qemu_runs():
    network = random_network((35, 6, 3), learn="all")
    kernel = build_kernel(network, TARGETS["esp32"])
    calls = [(ops.PREDICT, array("f", random_readings(network, 1)[0])), (ops.LEARN, None)]

    def count(machine):
        runner, played = Runner(kernel, initial_state(network), machine), []
        return runner.machine.cost(lambda: played.append(play_to(runner, calls))), played

    with qemu_machine(UNDER_QEMU["esp32"], unwrap_code(kernel.module), traced=True) as machine:
        assert count(machine) == count(None)


def test_the_core_that_stands_for_an_s2_refuses_mac16():
    kernel = build_kernel(random_network((4, 2)), TARGETS["esp32"])
    with qemu_machine(WITHOUT_MAC16, unwrap_code(kernel.module)) as machine:
        runner = Runner(kernel, b"", machine)
        with pytest.raises(FaultError, match=f"-{signal.SIGILL:d}"):
            runner.run(ops.INFER)
