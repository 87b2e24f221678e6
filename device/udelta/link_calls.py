"""From frames to commands, on either kind of link: each frame is acted on once, and in order.

A command returns what JSON can hold, or is a generator. That yields bytes to send them (none, to
pause between two pieces of work), a bytearray to have it filled, or None to have the reply sent
as it stands.
"""

import json
from collections.abc import Iterator
from typing import Any

from udelta.link_frames import DONE, FAILED, MAX_PAYLOAD, MORE, NUMBERS, START, WINDOW, encode


class Calls:
    input: bytes
    output: bytes

    def __init__(self, commands: dict[str, Any], reply_bytes: int) -> None:
        self.commands, self.reply_bytes = commands, reply_bytes
        self.expected = 0  # the next frame's number
        self.replies = [b""] * WINDOW  # to the last frames, for when the host asks again
        self.call: Any = None
        self.drop()

    def take(self, kind: int, number: int, payload: bytes) -> Iterator[None]:
        """Act on a frame if it is the next one. This yields between pieces of the work."""
        if number != self.expected:
            return
        if kind == START:
            self.drop()
            self.call = self.begin()
        try:
            if self.call:
                self.input += payload
                yield from self.work()
            payload, self.output = self.output[: self.reply_bytes], self.output[self.reply_bytes :]
            kind = MORE if self.call or self.output else DONE
        except Exception as error:
            self.drop()
            kind, payload = FAILED, repr(error).encode()[:MAX_PAYLOAD]
        self.replies[number % WINDOW] = encode(kind, number, payload)
        self.expected = (number + 1) % NUMBERS

    def reply(self, number: int) -> bytes:
        """To a frame that has been taken; empty for any other."""
        recent = 0 < (self.expected - number) % NUMBERS <= WINDOW
        return self.replies[number % WINDOW] if recent else b""

    def drop(self) -> None:
        """End the call that is under way, if any."""
        call, self.call = self.call, None
        self.input = self.output = b""
        self.buffer: Any = None  # what the call waits to have filled
        self.filled = 0
        if call:
            call.close()

    def begin(self) -> Iterator[Any]:
        length = bytearray(4)
        yield length
        request = bytearray(int.from_bytes(length, "little"))
        yield request
        command = json.loads(bytes(request))
        yield b""
        result = self.commands[command[0]](*command[1:])
        if hasattr(result, "send"):
            result = yield from result
        if result is not None:
            yield b""
            yield json.dumps(result).encode()

    def work(self) -> Iterator[None]:
        """Run the call until it needs more input, has a reply to send, or ends."""
        while len(self.output) < self.reply_bytes:
            if self.buffer is not None:
                part = self.input[: len(self.buffer) - self.filled]
                self.input = self.input[len(part) :]
                self.buffer[self.filled : self.filled + len(part)] = part
                self.filled += len(part)
                if self.filled < len(self.buffer):
                    return
            self.buffer, self.filled = None, 0
            yield None
            try:
                item = next(self.call)
            except StopIteration:
                self.call = None
                return
            if item is None:
                return
            if isinstance(item, bytearray):
                self.buffer = item
            else:
                self.output += item
