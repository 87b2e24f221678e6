"""The board's end of the link: each frame is acted on once, in order, and answered.

A command is a generator. It yields bytes to send them, or a bytearray to have it filled.
"""

import json
import select
import sys
import time
from collections.abc import Iterator
from typing import Any

from micropython import kbd_intr

from udelta.link_commands import COMMANDS
from udelta.link_frames import (
    AGAIN,
    BUSY,
    CTRL_C,
    DONE,
    FAILED,
    IDLE_MS,
    MARK,
    MAX_PAYLOAD,
    MORE,
    NUMBERS,
    START,
    WINDOW,
    decode,
    encode,
)
from udelta.link_models import disown

_QUIET_MS = 20  # a pause this long ends a run of noise
_BUSY_MS = 200
_INTERRUPT = 3  # for kbd_intr


def serve(watchdog: Any = None) -> None:
    """Run calls until the host sends CR Ctrl-C, as mpremote does, or falls silent."""
    kbd_intr(-1)
    try:
        _Server(watchdog).run()
    finally:
        disown()
        kbd_intr(_INTERRUPT)


def _call() -> Iterator[Any]:
    length = bytearray(4)
    yield length
    request = bytearray(int.from_bytes(length, "little"))
    yield request
    command = json.loads(bytes(request))
    result = COMMANDS[command[0]](*command[1:])
    if hasattr(result, "send"):
        result = yield from result
    if result is not None:
        yield json.dumps(result).encode()


class _Server:
    def __init__(self, watchdog: Any) -> None:
        self.watchdog = watchdog
        self.read: Any = sys.stdin.buffer.read
        self.write: Any = sys.stdout.buffer.write
        self.poll = select.poll()
        self.poll.register(sys.stdin, select.POLLIN)
        self.heard = self.spoke = time.ticks_ms()
        self.call: Any = None
        self.input = self.output = b""
        self.buffer: Any = None  # what the call waits to have filled
        self.filled = 0

    def run(self) -> None:
        expected = 0
        replies = [b""] * WINDOW  # to the last frames, for when the host asks again
        self.send(encode(AGAIN, 0))
        while not self.idle():
            if self.watchdog:
                self.watchdog.feed()
            if not self.poll.poll(_BUSY_MS):
                continue
            first = self.read(1)
            frame = self.receive() if first == MARK else None
            if frame and frame[1] == expected:
                replies[expected % WINDOW] = self.answer(*frame)
                expected = (expected + 1) % NUMBERS
            if frame and 0 < (expected - frame[1]) % NUMBERS <= WINDOW:
                self.send(replies[frame[1] % WINDOW])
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

    def answer(self, kind: int, number: int, payload: bytes) -> bytes:
        if kind == START:
            self.call = _call()
            self.input = self.output = b""
            self.buffer = None
        try:
            if self.call:
                self.input += payload
                self.work()
        except Exception as error:
            self.call = None
            self.output = b""
            return encode(FAILED, number, repr(error).encode()[:MAX_PAYLOAD])
        payload, self.output = self.output[:MAX_PAYLOAD], self.output[MAX_PAYLOAD:]
        return encode(MORE if self.call or self.output else DONE, number, payload)

    def work(self) -> None:
        """Run the call until it needs more input, has filled a reply, or ends."""
        while len(self.output) < MAX_PAYLOAD:
            if self.buffer is not None:
                part = self.input[: len(self.buffer) - self.filled]
                self.input = self.input[len(part) :]
                self.buffer[self.filled : self.filled + len(part)] = part
                self.filled += len(part)
                if self.filled < len(self.buffer):
                    return
            self.buffer, self.filled = None, 0
            try:
                item = next(self.call)
            except StopIteration:
                self.call = None
                return
            if isinstance(item, bytearray):
                self.buffer = item
            else:
                self.output += item
            if time.ticks_diff(time.ticks_ms(), self.spoke) > _BUSY_MS:
                self.send(encode(BUSY, 0))
                if self.watchdog:
                    self.watchdog.feed()
