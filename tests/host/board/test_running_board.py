"""A board that is running its own program, on a line that fails."""

import subprocess
import sys
import time

import numpy as np
import pytest

import microdelta
from microdelta import MicrodeltaError
from microdelta_firmware.board.virtual.sim import sim_board
from support.boards_in_use import MAIN, after_learning, await_starts
from support.installed import X, Y, ask, small_model
from support.proxy import Proxy
from support.repl import run
from udelta.link_frames import IDLE_MS

GUARDED_MAIN = MAIN.replace("while True:\n", "try:\n  while True:\n")

# Resets the board when the model has learned so many steps: once, as `bitten` is then there.
RESETS = """
import machine, os, udelta
def bite(name, steps, after):
    load = udelta.load
    def load_biting(model_name):
        model = load(model_name)
        method = getattr(model, name)
        def call(*arguments):
            due = model.steps == steps and "bitten" not in os.listdir("/")
            result = method(*arguments) if after or not due else None
            if due:
                open("/bitten", "w").close()
                machine.reset()
            return result
        setattr(model, name, call)
        return model
    udelta.load = load_biting
"""


# As on an ESP32 whose heap has taken all the executable RAM.
NO_ROOM_FOR_CODE = """
import builtins
def short_of_room(name, *rest, load=__import__):
    if name.startswith("kernel_"):
        raise MemoryError
    return load(name, *rest)
builtins.__import__ = short_of_room
"""


def start(flash, main, **options):
    (flash / "main.py").write_text(main)
    return sim_board(flash, **options)


def test_main_py_is_stopped_saved_and_started_again(flash):
    with start(flash, MAIN) as port:
        await_starts(flash, 1)
        with microdelta.connect(port, stop=True) as board:
            assert board.pull("m").to_bytes() == after_learning(5).to_bytes()
        await_starts(flash, 2)
        with microdelta.connect(port, stop=True, notify=lambda note: None) as board:
            assert microdelta.load(board.deploy(after_learning(1), "m").backup).steps == 10
        await_starts(flash, 3)


def test_status_gives_the_backend_that_main_py_got(flash):
    with start(flash, NO_ROOM_FOR_CODE + MAIN) as port:
        await_starts(flash, 1)
        with microdelta.connect(port, stop=True) as board:
            status = board.status()
    assert (status.backend, status.models[0].backend) == ("native", "bytecode")


def test_main_py_is_started_again_after_an_error(flash):
    with start(flash, MAIN) as port:
        await_starts(flash, 1)
        with pytest.raises(MicrodeltaError), microdelta.connect(port, stop=True) as board:
            board.pull("another")
        await_starts(flash, 2)


def test_main_py_has_time_to_clean_up(flash):
    with start(
        flash, GUARDED_MAIN + "finally:\n  time.sleep_ms(300)\n  open('parked', 'w')"
    ) as port:
        await_starts(flash, 1)
        microdelta.connect(port, stop=True).close()
    assert (flash / "parked").exists()


@pytest.mark.parametrize(
    "loop",
    [
        "print = range = type = list = int = len = 0\nwhile True: time.sleep_ms(20)",
        "while True: print('#1 chatter\\x04>' * 20)",
        "while True: input()",
        "while True:\n try: time.sleep(9)\n except: time.sleep_ms(50)",
        "1 / 0",
        # As a timer's callback does, this goes on learning while the model is saved.
        "import builtins\nbuiltins.open = lambda *a, o=open: model.learn(reading, label) or o(*a)",
    ],
)
def test_other_programs_are_stopped_and_saved(flash, loop):
    with start(flash, MAIN[: MAIN.index("while True")] + loop) as port:
        await_starts(flash, 1)
        with microdelta.connect(port, stop=True) as board:
            assert board.pull("m").steps >= 5  # one goes on learning while it is saved


def test_of_two_loads_the_one_that_learned_is_saved(flash):
    with start(flash, MAIN.replace("for reading", "udelta.load('m')\nfor reading")) as port:
        await_starts(flash, 1)
        with microdelta.connect(port, stop=True) as board:
            assert board.pull("m").steps == 5


def test_a_board_that_cannot_save_is_not_reset(flash):
    with start(flash, MAIN) as port:
        await_starts(flash, 1)
        identity = ask(port, "model._learned.record['model']")
        (flash / f"lib/udelta/model-m/saved-{identity}.0").mkdir()
        with pytest.raises(MicrodeltaError, match="could not save"):
            microdelta.connect(port, stop=True)
        assert ask(port, "model.steps") == 5


@pytest.mark.parametrize("hidden", [False, True])
def test_a_watchdog_is_fed(flash, notes, hidden):
    loop = "class A: dog = machine.WDT(timeout=700)\n{0}while True:\n{0}    A.dog.feed()\n{0}    "
    loop = "def main():\n    " + loop.format("    ") if hidden else loop.format("")
    main = MAIN.replace("while True:\n    ", "import machine\n" + loop) + "main()"
    with start(flash, main) as port:
        await_starts(flash, 1)
        with microdelta.connect(port, stop=True, notify=notes.append) as board:
            for _ in range(3):
                assert board.verify(small_model("words"), X[:3]).mismatches == 0
                time.sleep(0.9)
            steps = board.status().models[0].steps
    # One in a local variable bites once, and main.py runs again meanwhile.
    assert (len(notes), steps) == ((1, 10) if hidden else (0, 5))


def test_an_esp32_that_restarts_on_opening_is_reported(flash, notes):
    rom_log = "finally:\n  print('rst:0x1 (POWERON_RESET),boot:0x13')"
    with start(flash, GUARDED_MAIN + rom_log) as port:
        await_starts(flash, 1)
        microdelta.connect(port, stop=True, notify=notes.append).close()
    assert "restarted as its port was opened" in notes[0]


def test_so_is_a_board_that_restarts_before_it_is_saved(flash, notes, monkeypatch):
    monkeypatch.setattr("microdelta_firmware.board.link.repl.RUN_SECONDS", 0.4)
    reset = "class Unsaved:\n def save(_): machine.reset()\nudelta.live = {'': Unsaved()}\n"
    once = f"import machine, udelta\nif machine.reset_cause() == 1: exec({reset!r})\n"
    with start(flash, MAIN.replace("with open", once + "with open")) as port:
        await_starts(flash, 1)
        microdelta.connect(port, stop=True, notify=notes.append).close()
    assert "since its last save is gone" in notes[0]


@pytest.mark.parametrize("bite", ["'learn', 17, True", "'save', 30, False", "'save', 30, True"])
def test_a_reset_while_learning_or_saving_applies_each_step_once(flash, notes, bite):
    (flash / "boot.py").write_text(f"{RESETS}bite({bite})")
    with microdelta.connect(f"sim:{flash}", notify=notes.append) as board:
        found = board.learn(small_model("words"), X[:30], Y["words"][:30])
        assert board.pull("m").to_bytes() == after_learning(30).to_bytes()
    assert list(found) == list(small_model("words").learn(X[:30], Y["words"][:30]))
    assert "Lost the board" in notes[0]


def test_a_noisy_line_gives_the_same_weights_and_never_overruns_the_ring(tmp_path):
    model, twin = small_model("words"), small_model("words")
    x, y = np.tile(X, (4, 1)) / 3, np.tile(Y["words"], 4)
    with (
        sim_board(tmp_path) as port,
        Proxy(port, faults=0.001, ring=128, stalls=0.03) as line,
        microdelta.connect(line.port, notify=lambda note: None) as board,
    ):
        board.deploy(model)
        assert list(board.learn(model, x, y)) == list(twin.learn(x, y))
        assert board.pull().to_bytes() == twin.to_bytes()
    assert line.injected > 40 and line.overruns == 0


def test_a_board_that_was_left_waiting_goes_on(board):
    model = small_model("words")
    board.predict(model, X[:1])
    time.sleep(IDLE_MS / 1000 + 0.3)
    assert list(board.predict(model, X)) == list(model.predict(X))


DYING_HOST = """
import os, sys, microdelta
from microdelta_firmware.board.link.port import Line
board = microdelta.connect(sys.argv[1])
write, count = Line.write, int(sys.argv[2])
def die(line, data):
    write(line, data[:count])
    os._exit(0)
def arm(done, total):
    Line.write = die if done > 20 else write
board.learn(board.pull("m"), [[1.5] * 5] * 200, ["air"] * 200, progress=arm)
"""


@pytest.mark.parametrize(("bytes_sent", "wait"), [(0, 0.1), (9, IDLE_MS / 1000 + 0.2)])
def test_mpremote_gets_in_after_the_host_has_died(flash, bytes_sent, wait):
    with sim_board(flash) as port:
        subprocess.run([sys.executable, "-c", DYING_HOST, port, str(bytes_sent)], check=True)
        time.sleep(wait)
        assert run(port, "print(_link.held[0].steps > 20)", timeout=2) == "True\n"
        with microdelta.connect(port, stop=True) as board:
            assert board.pull("m").steps == 0


def test_ctrl_c_on_the_host_learns_nothing_and_starts_main_py(flash):
    def interrupt(done, total):
        if done > 20:
            raise KeyboardInterrupt

    with start(flash, MAIN) as port:
        await_starts(flash, 1)
        with pytest.raises(KeyboardInterrupt), microdelta.connect(port, stop=True) as board:
            board.learn(small_model("words"), X, Y["words"], progress=interrupt)
        await_starts(flash, 2)
        assert ask(port, "model.steps") == 10


def test_a_port_that_vanishes_is_opened_again_when_it_returns(flash, tmp_path, notes):
    """As a board's own USB does when the board resets."""
    name, model = tmp_path / "ttyACM0", small_model("words")
    with sim_board(flash) as port:
        first = Proxy(port).__enter__()
        name.symlink_to(first.port)
        with microdelta.connect(str(name), notify=notes.append) as board:
            first.__exit__()
            with Proxy(port) as second:
                name.unlink()
                name.symlink_to(second.port)
                assert list(board.predict(model, X)) == list(model.predict(X))
    assert "port closed" in notes[0]


def test_a_reset_at_ctrl_c_is_not_taken_for_a_watchdog(flash, notes):
    """rp2 gives a watchdog as the cause of `machine.reset()`."""
    (flash / "boot.py").write_text(
        "import machine\nfirst = machine.reset_cause() == 1\n"
        "machine.reset_cause = lambda: machine.WDT_RESET\n"
        "machine.WDT = lambda **_: open('/watchdog', 'w')\n"
    )
    with start(flash, GUARDED_MAIN + "finally:\n  if first: machine.reset()") as port:
        await_starts(flash, 1)
        microdelta.connect(port, stop=True, notify=notes.append).close()
    assert not (flash / "watchdog").exists()


def test_a_watchdog_that_is_not_fed_by_being_made_is_fed(flash):
    (flash / "boot.py").write_text(
        "import machine\nclass WDT:\n def __init__(s, timeout): s.ms = timeout\n"
        " def feed(s):\n  with open('/fed', 'w') as f: f.write(str(s.ms))\nmachine.WDT = WDT\n"
    )
    with start(flash, "dog = machine.WDT(500)" + MAIN) as port:
        await_starts(flash, 1)
        with microdelta.connect(port, stop=True):
            assert (flash / "fed").read_text() == "8192"
