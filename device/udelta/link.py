"""The board's end of the link while no program runs. polling.py is the end beside one."""

import select
import sys
import time
from typing import Any

from micropython import kbd_intr

from udelta.link_calls import Calls
from udelta.link_commands import COMMANDS
from udelta.link_frames import (
    AGAIN,
    BUSY,
    BUSY_MS,
    CTRL_C,
    IDLE_MS,
    MARK,
    MAX_PAYLOAD,
    decode,
    encode,
)
from udelta.link_models import disown, load_model
from udelta.link_rows import held
from udelta.link_timing import time_calls

_QUIET_MS = 20  # a pause this long ends a run of noise
_INTERRUPT = 3  # for kbd_intr


def serve(watchdog: Any = None) -> None:
    """Run calls until the host sends CR Ctrl-C, as mpremote does, or falls silent."""
    kbd_intr(-1)
    try:
        _Server(watchdog).run()
    finally:
        disown()
        kbd_intr(_INTERRUPT)


class _Server:
    def __init__(self, watchdog: Any) -> None:
        self.watchdog = watchdog
        self.read: Any = sys.stdin.buffer.read
        self.write: Any = sys.stdout.buffer.write
        self.poll = select.poll()
        self.poll.register(sys.stdin, select.POLLIN)
        self.heard = self.spoke = time.ticks_ms()

    def run(self) -> None:
        commands = dict(COMMANDS, load=load_model, time=time_calls, save=lambda: held[0].save())
        calls = Calls(commands, MAX_PAYLOAD)
        self.send(encode(AGAIN, 0))
        while not self.idle():
            if self.watchdog:
                self.watchdog.feed()
            if not self.poll.poll(BUSY_MS):
                continue
            first = self.read(1)
            frame = self.receive() if first == MARK else None
            for _ in calls.take(*frame) if frame else ():
                if time.ticks_diff(time.ticks_ms(), self.spoke) > BUSY_MS:
                    self.send(encode(BUSY, 0))
                    if self.watchdog:
                        self.watchdog.feed()
            if frame and (reply := calls.reply(frame[1])):
                self.send(reply)
                self.heard = self.spoke
            elif self.skip_noise(first):
                self.send(encode(AGAIN, 0))
            else:
                return

    def idle(self) -> bool:
        return time.ticks_diff(time.ticks_ms(), self.heard) > IDLE_MS

    def send(self, frame: bytes) -> None:
        self.write(frame)
        self.spoke = time.ticks_ms()

    def receive(self) -> tuple[int, int, bytes] | None:
        """The rest of a frame. A read has no timeout, so here alone Ctrl-C is let through."""
        try:
            try:
                kbd_intr(_INTERRUPT)
                head = self.read(2)
                body = self.read(head[0])
            finally:
                kbd_intr(-1)
            return decode(head[1:], body)  # a Ctrl-C that came just too late is raised in here
        except KeyboardInterrupt:
            return None

    def skip_noise(self, first: bytes) -> bool:
        """Empty the input. False if it is time to leave, with what follows left for the REPL."""
        while not self.idle():
            if not self.poll.poll(_QUIET_MS):
                return True
            if self.read(1) == CTRL_C and first == b"\r":
                break
            first = b""
        return False
