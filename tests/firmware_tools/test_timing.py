"""The cycle counter, against sums worked out by hand from its table."""

import pytest
from unicorn import UcError

from microdelta_firmware.compiler.emulator.machine import load_machine

#        push {r4, lr}; movs r4, #0
# again: ldr r2, [r0]; ldr r3, [r0, #4]; muls r2, r3; adds r4, r4, r2; subs r1, #1; bne again
#        movs r0, r4; pop {r4, pc}
LOOP = bytes.fromhex("10b5 0024 0268 4368 5a43 a418 0139 f9d1 2000 10bd")


@pytest.mark.parametrize(
    ("core", "cycles"),
    [
        ("m0", 3 + 1 + 5 * (2 + 2 + 4) + 4 * 1 + 1 + 5),  # 4 of the 5 branches are taken
        ("m4", 3 + 1 + 5 * (2 + 1 + 4) + 4 * 2 + 1 + 5),  # the second load overlaps the first
    ],
)
def test_a_loop(core, cycles):
    machine, results = load_machine(core, LOOP), []
    numbers = machine.allocate(8)
    machine.write(numbers, bytes([6, 0, 0, 0, 7, 0, 0, 0]))
    assert machine.cost(lambda: results.append(machine.call(0, numbers, 5))) == cycles
    assert results == [5 * 6 * 7]


def test_loads_overlap_across_the_emulators_own_blocks():
    machine = load_machine("m4", bytes.fromhex("0168" * 2500 + "7047"))  # ldr r1, [r0] ...; bx lr
    word = machine.allocate(4)
    assert machine.cost(lambda: machine.call(0, word)) == 1 + 2500 + 3


def test_rv32_counts_instructions():
    machine = load_machine("rv32", bytes.fromhex("7d15 7dfd 8280"))  # addi a0, -1; bnez a0; ret
    assert machine.cost(lambda: machine.call(0, 7)) == 7 * 2 + 1


def test_reading_past_a_buffer_faults():
    machine = load_machine("m0", LOOP)
    with pytest.raises(UcError):
        machine.call(0, machine.allocate(4), 1)
