"""`microdelta record`, listening to real MicroPython."""

import json
import os
import signal
import subprocess
import sys
import threading
import time
import tty
from urllib.parse import unquote

import pytest
from click.testing import CliRunner

from microdelta import data
from microdelta.cli import main
from microdelta.record import label_folder
from microdelta_firmware.board.link.port import Line
from microdelta_firmware.errors import MicrodeltaError
from support.boards import power_on

# Each line is printed in two pieces, so the port is nearly always opened and closed within one.
COUNTING = """
import time
n = 1000
while True:
    print("%d,1" % n, end="")
    time.sleep_ms(4)
    print("11")
    n += 1
"""


def program(tmp_path, source):
    flash = tmp_path / "flash"
    flash.mkdir()
    (flash / "main.py").write_text(source)
    return flash


def record(tmp_path, port, *more, label="wave"):
    return [
        "record",
        "-o",
        str(tmp_path / "out"),
        "--label",
        label,
        "--port",
        port,
        "--json",
        *more,
    ]


def counts(path):
    """The first column, once the file is found to hold whole, consecutive rows and no others."""
    first, second = (column.numbers for column in data.read([path]).columns)
    assert set(second) == {111}
    assert list(first) == list(range(int(first[0]), int(first[0]) + len(first)))
    return first


def started(tmp_path, port):
    """The command, once it has written some rows."""
    # Where the tests run in a shell's background, each process starts with SIGINT ignored.
    code = (
        "import signal; signal.signal(signal.SIGINT, signal.default_int_handler)\n"
        "from microdelta.cli import main; main()"
    )
    command = [sys.executable, "-c", code, *record(tmp_path, port)]
    process = subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True)
    deadline = time.monotonic() + 20
    while not any(path.stat().st_size > 200 for path in tmp_path.glob("out/wave/*")):
        assert time.monotonic() < deadline
        time.sleep(0.02)
    return process


def test_each_take_is_a_new_file_and_the_program_runs_on(tmp_path):
    with power_on("sim", program(tmp_path, COUNTING)) as port:
        takes = [CliRunner().invoke(main, record(tmp_path, port, "--rows", "20")) for _ in "12"]
    first, second = (json.loads(take.stdout) for take in takes)
    assert first["rows"] == len(counts(first["path"])) == 20
    assert first["rate"] > 0
    assert second["path"].endswith("wave_002.csv")
    assert counts(second["path"])[0] > counts(first["path"])[-1]


def test_the_virtual_board_is_heard_from_its_first_byte(tmp_path, monkeypatch):
    open_port = Line._open
    monkeypatch.setattr(Line, "_open", lambda line: time.sleep(0.3) or open_port(line))
    port = f"sim:{program(tmp_path, COUNTING)}"
    take = CliRunner().invoke(main, record(tmp_path, port, "--rows", "20"))
    assert counts(json.loads(take.stdout)["path"])[0] == 1000


def test_ctrl_c_keeps_all(tmp_path):
    with power_on("sim", program(tmp_path, COUNTING)) as port:
        process = started(tmp_path, port)
        process.send_signal(signal.SIGINT)
        result = json.loads(process.communicate(timeout=20)[0])
    assert (process.returncode, result["ended"]) == (0, "interrupted")
    assert len(counts(result["path"])) == result["rows"] > 15


def test_so_does_an_unplugged_cable(tmp_path):
    with power_on("sim", program(tmp_path, COUNTING)) as port:
        process = started(tmp_path, port)
    output, notes = process.communicate(timeout=20)
    result = json.loads(output)
    assert "unplugged" in notes
    assert len(counts(result["path"])) == result["rows"] > 15


def test_a_board_that_prints_no_readings_is_told_and_leaves_no_recording(tmp_path):
    flash = program(tmp_path, "print('hello')")
    result = CliRunner().invoke(main, record(tmp_path, f"sim:{flash}", "--seconds", "2"))
    assert result.exit_code == 1
    assert "main.py should be running" in result.stderr
    assert "hello" in result.stderr
    assert not list(tmp_path.glob("out/*/*.csv"))


@pytest.mark.parametrize(
    "label", ["../up", "a/b\\c", "..", ".hidden", "_x", "CON", "50%20", 'q"\n?', "=1", "波 2"]
)
def test_any_label_is_one_safe_folder_that_reads_back(label):
    name = label_folder(label)
    assert unquote(name) == label
    assert not set(name) & set('/\\"\n?')
    assert name[0] not in "._"
    assert name != "CON"


@pytest.mark.parametrize("label", [" ", "x" * 300])
def test_an_empty_or_endless_label_is_refused(label):
    with pytest.raises(MicrodeltaError, match="--label"):
        label_folder(label)


def test_what_the_board_kept_while_the_port_was_closed_is_left_out(tmp_path, monkeypatch):
    far, near = os.openpty()
    tty.setraw(near)
    open_port = Line._open

    def open_late(line):
        open_port(line)
        os.write(far, b"12,7\r\n613,7\r\n61")
        threading.Timer(0.3, os.write, (far, b"4,7\r\n1,111\r\n2,111\r\n")).start()

    monkeypatch.setattr(Line, "_open", open_late)
    take = CliRunner().invoke(main, record(tmp_path, os.ttyname(near), "--rows", "2"))
    os.close(far)
    os.close(near)
    assert list(counts(json.loads(take.stdout)["path"])) == [1, 2]
