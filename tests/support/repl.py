"""Running code on a board from a test, with stock mpremote and a deadline."""

import subprocess
import sys
import time

from mpremote.transport_serial import SerialTransport


def run(port, code, *, timeout=20, soft_reset=False):
    """What `code` printed, with LF line ends. An exception on the board is an AssertionError.

    Globals last from call to call, unless `soft_reset` is set. A running program is interrupted.
    """
    board = SerialTransport(port, timeout=0.5)
    board.is_pty = True  # block on reads, where mpremote would poll
    try:
        board.enter_raw_repl(soft_reset=soft_reset, timeout_overall=timeout)
        output, error = board.exec_raw(code, timeout=timeout)
    finally:
        board.serial.close()
    assert not error, error.decode(errors="replace")
    return output.decode().replace("\r\n", "\n")


def eventually(condition, timeout=10):
    """Wait until `condition()` is true."""
    deadline = time.monotonic() + timeout
    while not condition():
        assert time.monotonic() < deadline, "It did not happen in time."
        time.sleep(0.01)


def mpremote(port, *arguments, timeout=30):
    """The standard output of the mpremote command."""
    command = [sys.executable, "-m", "mpremote", "connect", port, *map(str, arguments)]
    done = subprocess.run(command, capture_output=True, text=True, timeout=timeout)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout
