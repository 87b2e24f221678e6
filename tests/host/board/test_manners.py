"""A command leaves a board as it found it, and stops no program unasked."""

import io
import signal
import subprocess
import sys
import time

import pytest
import serial

import microdelta
from microdelta import MicrodeltaError
from microdelta_firmware.board.link import session
from microdelta_firmware.board.link.repl import PROMPT
from microdelta_firmware.board.virtual.sim import sim_board
from support.boards_in_use import MAIN, await_starts
from support.installed import ask
from support.repl import run
from support.tables import command, command_json
from udelta import link_frames as frames

BEFORE_LOOP = MAIN[: MAIN.index("while True")]


@pytest.fixture(autouse=True)
def impatient(monkeypatch):
    monkeypatch.setattr(session, "KNOCK_SECONDS", 1)


def start(flash, main=MAIN):
    (flash / "main.py").write_text(main)
    return sim_board(flash)


def starts(flash):
    time.sleep(0.2)
    return len((flash / "starts").read_text())


def test_a_running_program_is_stopped_only_with_leave(flash):
    with start(flash, BEFORE_LOOP + "try:\n time.sleep(99)\nfinally:\n open('ended', 'w')") as port:
        await_starts(flash, 1)
        refused = command("status", "--port", port, "--json")
        assert refused.exit_code == 1 and "--stop" in refused.stderr
        assert '"program": "running"' in refused.stdout and not (flash / "ended").exists()
        assert command_json("status", "--port", port, "--stop")["program"] == "running"
        await_starts(flash, 2)


@pytest.mark.parametrize("answer", ["y", "n"])
def test_on_a_terminal_the_user_is_asked(flash, monkeypatch, capsys, answer):
    monkeypatch.setattr(session, "KNOCK_SECONDS", 0.1)
    terminal = io.StringIO(answer + "\n")
    terminal.isatty = lambda: True
    monkeypatch.setattr(sys, "stdin", terminal)
    with start(flash) as port:
        await_starts(flash, 1)
        try:
            microdelta.connect(port).close()
            await_starts(flash, 2)
        except MicrodeltaError:
            assert answer == "n"
        assert starts(flash) == 1 + (answer == "y")
    assert "Stop the program" in capsys.readouterr().err


@pytest.mark.parametrize("left_at", [b"\x03", b"\x03\x01", b"\x03if x:\rhalf typed"])
def test_a_stopped_program_stays_stopped_unless_it_is_to_start(flash, left_at):
    with start(flash) as port:
        await_starts(flash, 1)
        with serial.Serial(port) as terminal:
            terminal.write(left_at)
        found = command_json("status", "--port", port)
        assert (found["program"], found["models"][0]["steps"], starts(flash)) == ("stopped", 5, 1)
        assert command_json("status", "--port", port, "--start")["program"] == "stopped"
        await_starts(flash, 2)


def test_a_program_that_waits_for_input_is_running_and_gets_none(flash):
    with start(flash, BEFORE_LOOP + "line = input('speed? ')") as port:
        await_starts(flash, 1)
        with pytest.raises(MicrodeltaError, match="--stop"):
            microdelta.connect(port)
        with serial.Serial(port) as terminal:
            terminal.write(b"7\r")
        time.sleep(0.2)
        assert ask(port, "line") == "7"


def test_timers_behind_the_prompt_count_as_running(flash, notes):
    with start(flash, BEFORE_LOOP + "class Timer: pass\ntimer = Timer()") as port:
        await_starts(flash, 1)
        with pytest.raises(MicrodeltaError, match="timers"):
            microdelta.connect(port)
        assert run(port, "print(model.steps)") == "5\n"
        microdelta.connect(port, stop=True, notify=notes.append).close()
        assert "--start" in notes[0] and starts(flash) == 1


def test_sim_keeps_a_board_powered_for_other_commands(flash):
    (flash / "main.py").write_text(BEFORE_LOOP)
    arguments = [sys.executable, "-m", "microdelta", "sim", flash]
    with subprocess.Popen(arguments, stdout=subprocess.PIPE, text=True) as kept:
        try:
            port = kept.stdout.readline().strip()
            await_starts(flash, 1)
            assert ask(port, "model.steps") == 5
            assert command_json("status", "--port", f"sim:{flash}")["port"] == port
        finally:
            kept.send_signal(signal.SIGINT)
    assert kept.returncode == 0 and starts(flash) == 1


@pytest.mark.parametrize(
    "stale",
    [PROMPT, frames.encode(frames.AGAIN, 0), frames.encode(frames.AGAIN, frames.PROBED) * 3],
)
def test_what_is_left_in_the_line_does_not_pass_for_a_stopped_board(flash, monkeypatch, stale):
    monkeypatch.setattr(session, "KNOCK_SECONDS", 0.4)
    speak = f"import sys\nsys.stdin.read(1)\nsys.stdout.buffer.write({stale!r})\n"
    main = BEFORE_LOOP + speak + "try:\n time.sleep(99)\nfinally:\n open('ended', 'w')"
    with start(flash, main) as port:
        await_starts(flash, 1)
        with pytest.raises(MicrodeltaError, match="--stop"):
            microdelta.connect(port)
        assert not (flash / "ended").exists()
