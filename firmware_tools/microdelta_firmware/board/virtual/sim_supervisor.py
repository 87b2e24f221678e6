"""What a board has and the unix port lacks: a lasting serial port, resets, Ctrl-C, a watchdog."""

import contextlib
import math
import os
import re
import select
import signal
import subprocess
import termios
import threading
import time
import tty
from pathlib import Path

BOOT = Path(__file__).with_name("sim_boot.py")
POWER_ON, HARD_RESET, WATCHDOG_RESET = 1, 2, 3  # as in sim_boot.py
CTRL_C, NUDGE = signal.SIGUSR2, signal.SIGURG
RETRY_SECONDS = 0.002
BANNER = re.compile(rb"MicroPython [^\n]*\n[^\n]*\n>>> ")
GREETINGS = re.compile(rb'(raw REPL; CTRL-B)|Type "help\(\)"')  # of the two REPLs
BUFFER_BYTES = 1 << 16
STALL_SECONDS = 0.5  # as on USB, output that nobody reads for this long is dropped


def _raw_pty() -> tuple[int, int]:
    master, slave = os.openpty()
    tty.setraw(slave)
    os.set_blocking(master, False)
    return master, slave


class Supervisor:
    """A thread that carries bytes between `port` and one MicroPython process after another."""

    def __init__(self, program: Path, folder: Path, heap_bytes: int) -> None:
        self._command = [str(program), "-i", "-X", f"heapsize={heap_bytes}", "-c"]
        self._folder = folder
        self._line, self._client = _raw_pty()  # our end of `_client` lets others come and go
        self.port = os.ttyname(self._client)
        self._stopping, self._stop = os.pipe()
        self._input = b""
        self._stalled = False
        self._watchdog = math.inf  # when it bites
        self._cause = POWER_ON
        self._boot(raw=False)
        self._thread = threading.Thread(target=self._run, daemon=True)

    def start(self) -> None:
        self._thread.start()

    def stop(self) -> None:
        os.write(self._stop, b".")
        if self._thread.is_alive():
            self._thread.join()
        self._halt()
        for handle in (self._line, self._client, self._stopping, self._stop):
            os.close(handle)

    def _boot(self, raw: bool) -> None:
        self._console, console = _raw_pty()
        self._control, control = os.pipe()
        settings = {
            "control": control,
            "signals": (int(CTRL_C), int(NUDGE)),
            "take_terminal": termios.TIOCSCTTY,
            "cause": self._cause,
            "raw": raw,
        }
        scope = f"{{'settings': {settings}, 'main': globals()}}"
        self._process = subprocess.Popen(
            [*self._command, f"exec({BOOT.read_text('utf-8')!r}, {scope})"],
            stdin=console,
            stdout=console,
            stderr=console,
            cwd=self._folder,
            env={},  # without HOME it keeps no history file
            pass_fds=[control],
            start_new_session=True,
        )
        os.close(console)
        os.close(control)
        self._asking = True  # input waits for the process's next word on the control pipe
        self._nudge_at = math.inf
        self._hidden = b"" if raw else None  # output held back until the raw REPL is entered
        self._last_words = b""
        self._raw = raw

    def _halt(self) -> None:
        self._process.kill()
        os.close(self._console)
        os.close(self._control)
        self._process.wait()

    def _reset(self, cause: int) -> None:
        self._halt()
        self._input, self._watchdog, self._cause = b"", math.inf, cause
        self._boot(raw=False)

    def _run(self) -> None:
        while True:
            if self._stopping in (ready := self._wait()):
                return
            if self._line in ready:
                self._input += os.read(self._line, BUFFER_BYTES)
            if time.monotonic() >= self._watchdog:
                self._reset(WATCHDOG_RESET)
            elif self._control in ready and (words := os.read(self._control, BUFFER_BYTES)):
                self._obey(words)
            elif self._console in ready:
                self._pass_output()
            self._pass_input()

    def _wait(self) -> list[int]:
        sources = [self._stopping, self._control, self._console]
        if len(self._input) < BUFFER_BYTES:
            sources.append(self._line)
        due = min(self._watchdog, self._nudge_at) - time.monotonic()
        timeout = min(max(due, 0), RETRY_SECONDS if self._input else 60)
        return select.select(sources, [], [], timeout)[0]

    def _obey(self, words: bytes) -> None:
        for line in words.splitlines():
            if line.startswith(b"feed "):
                self._watchdog = time.monotonic() + int(line.split()[1]) / 1000
            elif line == b"reset":
                self._pass_output()
                self._reset(HARD_RESET)
                return
            elif line == b"pending":
                self._nudge_at = time.monotonic() + RETRY_SECONDS
            else:
                self._asking = False
                if line == b"byte":
                    self._type(b"\x03")

    def _pass_input(self) -> None:
        if time.monotonic() >= self._nudge_at:
            self._nudge_at = math.inf
            self._process.send_signal(NUDGE)
        if self._asking or not self._input:
            return
        text = self._input.partition(b"\x03")[0]
        if text and self._hidden is None:
            self._input = self._input[self._type(text) :]
        # Ctrl-C overtakes input that the board is not reading.
        if b"\x03" in self._input:
            self._input = self._input.replace(b"\x03", b"", 1)
            self._asking = True
            self._process.send_signal(CTRL_C)

    def _type(self, data: bytes) -> int:
        with contextlib.suppress(OSError):  # full, or the process has just ended
            return os.write(self._console, data)
        return 0

    def _pass_output(self) -> None:
        try:
            data = os.read(self._console, BUFFER_BYTES)
        except BlockingIOError:
            return
        except OSError:  # Linux's word for the end of a pty
            data = b""
        if not data:
            self._ended()
        elif self._hidden is None:
            for raw in GREETINGS.findall(self._last_words + data):
                self._raw = bool(raw)
            self._last_words = (self._last_words + data)[-16:]
            self._send(data)
        else:
            self._hidden += data
            if banner := BANNER.search(self._hidden):
                self._send(self._hidden[: banner.start()])
                self._hidden = None
                self._type(b"\x01")

    def _ended(self) -> None:
        """A soft reset ends the process. So does a crash, which resets a board."""
        if self._process.wait() < 0:
            time.sleep(0.05)  # a main.py that always crashes must not spin
            self._reset(HARD_RESET)
            return
        self._halt()
        self._boot(raw=self._raw)
        # Not before: until it starts, the new process shares the lock on a client's port.
        self._send(b"MPY: soft reboot\r\n")

    def _send(self, data: bytes) -> None:
        while data:
            patience = 0 if self._stalled else STALL_SECONDS
            self._stalled = not select.select([], [self._line], [], patience)[1]
            if self._stalled:
                return
            with contextlib.suppress(BlockingIOError):
                data = data[os.write(self._line, data) :]
