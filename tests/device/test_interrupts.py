"""A Ctrl-C never leaves half an update."""

import os
import random
import signal
import subprocess
import threading
import time

import pytest
from mpremote.transport_serial import SerialTransport

from microdelta_firmware.board.virtual.sim_binary import micropython
from support.boards import power_on
from support.installed import X, board_mpy, install, install_on_sim, small_bundle
from udelta.undo import needs_undo

INTERRUPTS = 12

# Each call that counts as a step is interrupted at random, then all are made again in peace.
PROGRAM = f"""
import udelta
rows, labels = {X[:7].tolist()}, ["air", "tea", "ethanol"]
def teach(m):
    step = m.steps
    (m.learn if step % 4 else m.accumulate)(rows[step % 7], labels[step % 3])
m = udelta.load("words")
for _ in range({INTERRUPTS}):
    try:
        print("go")
        while True:
            teach(m)
    except KeyboardInterrupt:
        pass
m.save()
udelta.live.clear()  # or the next load would share the state
saved = udelta.load("words")
m.reset()
while m.steps < saved.steps:
    teach(m)
found = [(bytes(each._state), each.labels, each._learned.gathered) for each in (m, saved)]
print("whole" if found[0] == found[1] and m.steps else "torn")
"""


def interrupt_at_random(read_line, interrupt):
    pauses = random.Random(0)
    for _ in range(INTERRUPTS):
        assert read_line().strip() == b"go"
        time.sleep(pauses.uniform(0.002, 0.01))
        interrupt()
    return read_line().strip()


@pytest.mark.parametrize(
    ("name", "backend"), [("sim", "bytecode"), ("m0", "bytecode"), ("m0", "viper"), ("m0", None)]
)
def test_over_the_serial_port(tmp_path, name, backend):
    with power_on(name, tmp_path) as port:
        install(port, small_bundle("words", board_mpy(port), backend))
        board = SerialTransport(port, timeout=20)
        with board.serial as line:
            board.enter_raw_repl(soft_reset=False)
            board.exec_raw_no_follow(PROGRAM)
            assert interrupt_at_random(line.readline, lambda: line.write(b"\x03")) == b"whole"


def test_on_the_stock_unix_port_where_sigint_jumps_out_of_machine_code(sim_port, tmp_path):
    install_on_sim(tmp_path, "words")
    (tmp_path / "program.py").write_text(PROGRAM)
    command = [micropython(), "program.py"]
    paths = {**os.environ, "MICROPYPATH": "lib"}
    with subprocess.Popen(command, cwd=tmp_path, env=paths, stdout=subprocess.PIPE) as unix:
        deadline = threading.Timer(30, unix.kill)
        deadline.start()
        try:
            found = interrupt_at_random(
                unix.stdout.readline, lambda: unix.send_signal(signal.SIGINT)
            )
        finally:
            deadline.cancel()
            unix.kill()
    assert found == b"whole"


def test_an_stm32_whose_second_ctrl_c_jumps_out_of_machine_code_keeps_a_copy():
    assert needs_undo("native", "pyboard", (1, 23, 0, ""))
    assert not needs_undo("native", "pyboard", (1, 24, 0, ""))
    assert not needs_undo("native", "rp2", (1, 23, 0, ""))
