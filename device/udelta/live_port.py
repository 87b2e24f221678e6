"""The serial port beside a running program: nothing here waits for the host."""

import select
import sys
from binascii import a2b_base64
from collections.abc import Iterator
from typing import Any

from udelta.link_frames import END, HEAD_BYTES, KNOCK, TOP_BIT, decode

_LETTERS = 10  # that are read in one step. Each takes a call, since a longer read would wait
_MOST_LETTERS = 332  # of the longest frame, in base64

incoming = select.poll()
incoming.register(sys.stdin, select.POLLIN)


class Port:
    def __init__(self) -> None:
        self.letters = bytearray(_MOST_LETTERS + 1)
        self.count = 0
        self.outgoing = select.poll()
        self.outgoing.register(sys.stdout, select.POLLOUT)
        self.tells_of_room = False  # not all firmware does

    def reader(self) -> Iterator[int]:
        """Each turn takes in some letters, and gives END, KNOCK or else their count, negated."""
        ready: Any = incoming.ipoll
        read_into: Any = sys.stdin.buffer.readinto
        one, letters = bytearray(1), self.letters
        while True:
            count, found = self.count, 0
            while -_LETTERS < found <= 0:
                for _ in ready(0):
                    break
                else:
                    break
                read_into(one)
                letter = one[0]
                found -= 1
                if TOP_BIT <= letter < END:
                    letters[count] = letter - TOP_BIT
                    count += count < _MOST_LETTERS
                elif letter == END or letter == KNOCK:  # noqa: SIM109
                    found = letter
            self.count = count
            yield found

    def frame(self) -> tuple[int, int, bytes] | None:
        """The letters so far, which are then dropped, as a frame; None if they are damaged."""
        count, self.count = self.count, 0
        try:
            frame = a2b_base64(memoryview(self.letters)[:count])  # type: ignore[arg-type]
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
