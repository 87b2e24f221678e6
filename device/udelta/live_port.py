"""The serial port beside a running program: nothing here waits for the host."""

import select
import sys
from binascii import a2b_base64
from typing import Any

from udelta.link_frames import END, HEAD_BYTES, KNOCK, TOP_BIT, decode

_LETTERS = 12  # that are read in one step. Each takes a call, since a longer read would wait
_MOST_LETTERS = 332  # of the longest frame, in base64

incoming = select.poll()
incoming.register(sys.stdin, select.POLLIN)


class Port:
    def __init__(self) -> None:
        self.letters = bytearray(_MOST_LETTERS + 1)
        self.ready: Any = incoming.ipoll
        self.read_into: Any = sys.stdin.buffer.readinto  # type: ignore[attr-defined]
        self.count = 0
        self.one = bytearray(1)
        self.outgoing = select.poll()
        self.outgoing.register(sys.stdout, select.POLLOUT)
        self.tells_of_room = False  # not all firmware does

    def read(self) -> int:
        """Take in some letters. Gives END or KNOCK if one came, else how many letters, negated."""
        ready = self.ready
        read_into = self.read_into
        one = self.one
        letters = self.letters
        start = count = self.count
        for _ in range(_LETTERS):
            for _ in ready(0):
                break
            else:
                break
            read_into(one)
            letter = one[0]
            if TOP_BIT <= letter < END:
                letters[count] = letter - TOP_BIT
                count += count < _MOST_LETTERS
            elif letter == END or letter == KNOCK:  # noqa: SIM109
                self.count = count
                return letter
        self.count = count
        return start - count

    def frame(self) -> tuple[int, int, bytes] | None:
        """The letters so far, which are then dropped, as a frame; None if they are damaged."""
        count, self.count = self.count, 0
        try:
            frame = a2b_base64(memoryview(self.letters)[:count])
        except ValueError:
            return None
        stand_in = frame[HEAD_BYTES - 1 : HEAD_BYTES]
        return decode(stand_in, frame[HEAD_BYTES:])

    def write(self, frame: bytes) -> bool:
        """False if the host is not reading, and then nothing was sent."""
        for _ in self.outgoing.ipoll(0):
            self.tells_of_room = True
            break
        else:
            if self.tells_of_room:
                return False
        sys.stdout.buffer.write(frame)
        return True
