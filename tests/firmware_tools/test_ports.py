"""Each way in which a port can fail has its own message. The ports are ptys that the tests make."""

import errno
import os
import select
import threading
import time
import tty
from contextlib import contextmanager

import pytest
import serial
from serial.tools.list_ports_common import ListPortInfo

import microdelta
from microdelta import MicrodeltaError
from microdelta_firmware.board.link import port as ports
from microdelta_firmware.board.link import repl, session
from support.tables import command, command_json


@contextmanager
def device(answer):
    """A port whose far end writes `answer(bytes that came)` every 10 ms."""
    far, near = os.openpty()
    tty.setraw(near)
    stop = threading.Event()

    def serve():
        while not stop.wait(0.01):
            came = os.read(far, 4096) if select.select([far], [], [], 0)[0] else b""
            os.write(far, answer(came))

    thread = threading.Thread(target=serve)
    thread.start()
    try:
        yield os.ttyname(near)
    finally:
        stop.set()
        thread.join()
        os.close(far)
        os.close(near)


@pytest.fixture
def plugged_in(monkeypatch):
    def plug(*names):
        described = {"vid": 0x2E8A, "pid": 5, "serial_number": "e6", "manufacturer": "MicroPython"}
        found = [ListPortInfo(name) for name in (*names, "/dev/built-in")]
        for each in found[:-1]:
            vars(each).update(described)
        monkeypatch.setattr(ports.list_ports, "comports", lambda: found)

    return plug


def test_a_silent_port_is_given_up_within_ten_seconds():
    start = time.monotonic()
    with device(lambda came: b"") as port, pytest.raises(MicrodeltaError, match="is silent"):
        microdelta.connect(port, stop=True)
    assert time.monotonic() - start < 10


@pytest.mark.parametrize(
    ("answer", "message"),
    [
        (lambda came: b"ax 0.02\r\n", "keeps sending.*ignores Ctrl-C"),
        (lambda came: repl.PROMPT * (b"\x01" in came), "runs no command"),
        (lambda came: came and b"ERROR\r\n", "not as MicroPython does"),
        (lambda came: came and b"waiting for download\r\n", "in its bootloader"),
        (lambda came: b"invalid header: 0xffffffff\r\n", "has no firmware"),
    ],
)
def test_a_port_with_no_repl(answer, message, monkeypatch):
    monkeypatch.setattr(session, "HASTY_KNOCK_SECONDS", 0.05)
    monkeypatch.setattr(repl, "INTERRUPT_SECONDS", 0.1)
    monkeypatch.setattr(repl, "LISTEN_SECONDS", 0.3)
    monkeypatch.setattr(repl, "REPLY_SECONDS", 0.03)
    with device(answer) as port, pytest.raises(MicrodeltaError, match=message):
        microdelta.connect(port, stop=True)


def test_a_missing_port_lists_the_choices(tmp_path, plugged_in):
    plugged_in("/dev/pico")
    result = command("status", "--port", tmp_path / "ttyACM9")
    assert result.exit_code == 1
    assert "There is no port" in result.stderr and "--port /dev/pico" in result.stderr


def test_a_port_is_not_a_number():
    with pytest.raises(MicrodeltaError, match="as text"):
        microdelta.connect(5)


def test_a_busy_port():
    with device(lambda came: b"") as port, serial.Serial(port, exclusive=True):
        assert "is busy" in command("status", "--port", port).stderr


def test_a_forbidden_port(monkeypatch, tmp_path):
    def refuse(path, *_):  # the tests may run as root, whom no mode keeps out
        raise PermissionError(errno.EACCES, "Permission denied", path)

    monkeypatch.setattr(os, "open", refuse)
    with pytest.raises(MicrodeltaError, match=r"no permission.*dialout"):
        microdelta.connect(str(tmp_path / "ttyACM0"))


def test_a_file_is_no_port_and_is_left_alone(tmp_path):
    (tmp_path / "data.csv").write_text("1,2")
    assert "not open as a serial port" in command("status", "--port", tmp_path / "data.csv").stderr
    assert "Check the URL" in command("status", "--port", "nonsense://board").stderr
    assert "cannot be the virtual" in command("status", "--port", f"sim:{tmp_path}/data.csv").stderr
    assert (tmp_path / "data.csv").read_text() == "1,2"


def test_without_a_port_there_must_be_one_board(plugged_in, sim_port):
    plugged_in()
    assert "No board is attached" in command("status").stderr
    plugged_in("/dev/one", "/dev/two")
    assert "--port /dev/two" in command("status").stderr
    assert [each["usb_id"] for each in command_json("boards")["boards"]] == ["2e8a:0005"] * 2
    plugged_in(sim_port)
    assert command_json("status")["port"] == sim_port


@pytest.mark.parametrize(
    ("given", "usual"),
    [("\\\\.\\COM10", "COM10"), ("com5", "COM5"), ("/dev/tty.usbmodem1", "/dev/cu.usbmodem1")],
)
def test_a_port_has_several_names(given, usual):
    assert ports.usual_name(given) == usual


def test_a_board_behind_a_link_is_let_out_of_reset(tmp_path, monkeypatch):
    with device(lambda came: b"") as port:
        (tmp_path / "by-id").symlink_to(port)
        bridge = ListPortInfo(port)
        bridge.vid = 0x1A86
        monkeypatch.setattr(ports.list_ports, "comports", lambda: [bridge])
        monkeypatch.setattr("microdelta.record.HELD_SECONDS", 0)
        lowered = []
        monkeypatch.setattr(serial.Serial, "_update_rts_state", lambda s: lowered.append(not s.rts))
        command(
            "record", "-o", tmp_path, "--label", "a", "--seconds", 0.2, "--port", tmp_path / "by-id"
        )
    assert sum(lowered) == 2  # and once on closing
