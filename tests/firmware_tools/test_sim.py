"""The virtual board behaves as a board does, to stock mpremote and pyserial."""

import os
import subprocess
import sys
import time

import pytest
import serial

from microdelta_firmware.board.virtual import sim, sim_binary
from microdelta_firmware.errors import MicrodeltaError
from support.boards import power_on
from support.repl import eventually, mpremote, run

COUNTER = "print('counting')\nn = 0\nwhile True:\n    n += 1\n    junk = [n] * 9\n"


@pytest.fixture
def flash(tmp_path):
    (tmp_path / "flash").mkdir()
    (tmp_path / "flash" / "boot.py").write_text("booted = True")
    (tmp_path / "flash" / "main.py").write_text(COUNTER)
    return tmp_path / "flash"


def hears(port, words):
    with serial.Serial(port, timeout=5) as line:
        line.write(b"\r\x03\r\x02\x04")
        return line.read_until(words).endswith(words)


def test_mpremote_copies_files_that_outlast_the_power(tmp_path):
    (tmp_path / "answer.py").write_text("VALUE = 6 * 7")
    with power_on("sim", tmp_path / "flash") as port:
        mpremote(port, "mkdir", "lib", "+", "cp", tmp_path / "answer.py", ":lib/answer.py")
    with power_on("sim", tmp_path / "flash") as port:
        assert (
            run(port, "import answer, os; print(answer.VALUE, os.listdir('/'))") == "42 ['lib']\n"
        )


def test_a_soft_reset_runs_main_only_outside_the_raw_repl(flash):
    with power_on("sim", flash) as port:
        assert run(port, "print(booted, 'n' in dir())", soft_reset=True) == "True False\n"
        assert hears(port, b"soft reboot\r\ncounting")


def test_ctrl_c_is_a_byte_while_kbd_intr_is_off(sim_port):
    code = b"import micropython as m,sys;m.kbd_intr(-1);print('go');print(sys.stdin.buffer.read(3))"
    run(sim_port, "")
    with serial.Serial(sim_port, timeout=5) as line:
        line.write(code + b"\x04")
        line.read_until(b"go")
        line.write(b"a\x03b")
        assert rb"b'a\x03b'" in line.read_until(b"\x04>")


def test_a_watchdog_outlasts_a_soft_reset(sim_port):
    run(sim_port, "import machine; machine.WDT(timeout=400)")
    run(sim_port, "", soft_reset=True)
    time.sleep(0.6)
    assert run(sim_port, "import machine as m; print(m.reset_cause() == m.WDT_RESET)") == "True\n"


def test_one_folder_has_one_board(flash, monkeypatch):
    monkeypatch.setattr(sim, "BUSY_SECONDS", 0.1)
    with power_on("sim", flash), pytest.raises(MicrodeltaError, match="is busy"):
        sim.sim_board(flash).__enter__()
    with power_on("sim", flash) as port:
        assert run(port, "print(1)") == "1\n"


@pytest.mark.skipif(sys.platform != "linux", reason="It asks /proc for the process.")
def test_a_killed_host_leaves_no_process(flash):
    (flash / "main.py").write_text(
        "import ffi\npid = ffi.open(None).func('i', 'getpid', '')()\n"
        "open('started', 'w').write(str(pid))\nwhile True: pass"
    )
    host = (
        "import sys; from microdelta_firmware.board.virtual.sim import sim_board\n"
        "with sim_board(sys.argv[1]): input()"
    )
    command = ["nohup", sys.executable, "-c", host, flash]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.DEVNULL) as process:
        started = flash / "started"
        eventually(lambda: started.exists() and started.read_text())
        program = f"/proc/{started.read_text()}/exe"
        assert os.path.exists(program)
        process.kill()
    eventually(lambda: not os.path.exists(program))


def test_a_failed_download_says_what_to_do_and_leaves_nothing(tmp_path, monkeypatch):
    async def fail(prefix):
        prefix.mkdir()
        raise ConnectionError("no route")

    monkeypatch.setattr(sim_binary, "_install", fail)
    with pytest.raises(MicrodeltaError, match=r"no route.*on PATH"):
        sim_binary._fetch(tmp_path / "micropython")
    assert not list(tmp_path.iterdir())
