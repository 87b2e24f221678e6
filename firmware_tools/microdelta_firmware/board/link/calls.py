"""The host's end of the link: calls as numbered frames, sent again until each is answered."""

import json
import struct
import time
from collections import deque
from collections.abc import Callable, Iterator

from microdelta_firmware.board.link.port import Line, Lost, Restarted
from udelta import link_frames as frames
from udelta.link_frames import (
    AGAIN,
    BUSY,
    DATA,
    DONE,
    FAILED,
    HEAD_BYTES,
    MAX_PAYLOAD,
    START,
    WINDOW,
)

Frame = tuple[int, int, bytes]  # kind, number, payload

SILENCE_SECONDS = 5.0
# A probe is a Ctrl-C, which the board answers with AGAIN. Each has a place kept in its ring.
PROBES = 3
_LONGEST_PAUSE = 1.0  # between probes; well under the time after which the board gives up
_FLASH_PAUSE = 0.5  # before the first probe, where the board may be writing flash
_KEPT_NOISE = 2048


class CallError(Exception):
    """A command raised this on the board."""


class Parser:
    """Picks intact frames out of a stream, and keeps the last of what lay between them."""

    def __init__(self) -> None:
        self.noise = b""
        self._rest = b""  # from the first mark that may yet turn out to begin a frame

    def feed(self, data: bytes) -> list[Frame]:
        data, found = self._rest + data, []
        start, undecided = 0, len(data)
        mark = data.find(frames.MARK)
        while mark >= 0:
            end = mark + HEAD_BYTES + (data[mark + 1] if mark + 1 < len(data) else 0)
            if end > len(data):  # look on, since a false mark must not hide the frames behind it
                undecided = min(undecided, mark)
            elif frame := frames.decode(
                data[mark + 2 : mark + HEAD_BYTES], data[mark + HEAD_BYTES : end]
            ):
                found.append(frame)
                self.noise += data[start:mark]
                start, undecided, mark = end, len(data), end - 1
            mark = data.find(frames.MARK, mark + 1)
        self.noise = (self.noise + data[start:undecided])[-_KEPT_NOISE:]
        self._rest = data[undecided:]
        return found


class Link:
    """One run of `udelta.link.serve`. Unanswered frames and probes always fit the input ring."""

    _window = WINDOW
    _probe = frames.CTRL_C
    _full_reply = MAX_PAYLOAD

    def __init__(self, line: Line, ring: int) -> None:
        self.parser = Parser()
        self.last_heard = time.monotonic()
        self._line = line
        self._payload = min((ring - 1 - PROBES) // WINDOW - frames.OVERHEAD, MAX_PAYLOAD)
        self._number = 0
        self._unanswered: deque[tuple[int, bytes]] = deque()
        self._arrived: deque[Frame] = deque()
        self._probed = False  # whether a probe was the last thing sent
        self._pace = 0.02  # seconds that a reply has lately taken

    def greeted(self, seconds: float) -> bool:
        """Wait for the board's first frame. Before it, ours would go to the REPL."""
        deadline = time.monotonic() + seconds
        while time.monotonic() < deadline and not self.parser.noise.endswith(b"\x04>"):
            if self.parser.feed(self._line.read()):
                self.last_heard = time.monotonic()
                return True
        return False

    def call(
        self,
        *command: object,
        data: bytes = b"",
        progress: Callable[[int], None] | None = None,
        seconds: float = SILENCE_SECONDS,
    ) -> bytes:
        """Run a command, and return its output. `progress` is told how much of that has come.

        `seconds` is the longest that the board may give no sign of life.
        """
        output = bytearray()
        for piece in self.stream(*command, data=data, seconds=seconds):
            output += piece
            if progress:
                progress(len(output))
        return bytes(output)

    def stream(
        self, *command: object, data: bytes = b"", seconds: float = SILENCE_SECONDS
    ) -> Iterator[bytes]:
        """As `call`, with the output as it comes."""
        request = json.dumps(command, ensure_ascii=False, separators=(",", ":")).encode()
        stream = struct.pack("<I", len(request)) + request + data
        sent = 0
        kind, backlog, failure = frames.MORE, False, None
        while kind not in (DONE, FAILED) or self._unanswered:
            while kind not in (DONE, FAILED) and len(self._unanswered) < self._window:
                # While the board has more output than fits a reply, it gets no more input.
                part = b"" if backlog else stream[sent : sent + self._payload]
                if not part and not backlog and self._unanswered:
                    break
                self._send(DATA if sent else START, part)
                sent += len(part)
            last = sent == len(stream) and len(self._unanswered) == 1
            kind, payload = self._reply(seconds, last)
            if kind == FAILED:
                failure = payload.decode(errors="replace")
            else:
                backlog = len(payload) == self._full_reply
                yield payload
        if failure:
            raise CallError(failure)

    @property
    def _patience(self) -> float:
        """Seconds after which a reply is late."""
        return 0.05 + 4 * self._pace

    def _send(self, kind: int, payload: bytes) -> None:
        frame = self._wrap(frames.encode(kind, self._number, payload))
        self._unanswered.append((self._number, frame))
        self._number = (self._number + 1) % frames.NUMBERS
        self._write(frame)

    def _write(self, data: bytes) -> None:
        self._probed = data == self._probe
        self._line.write(data)

    def _wrap(self, frame: bytes) -> bytes:
        return frame

    def _listen(self) -> list[Frame]:
        return self.parser.feed(self._line.read())

    def _again(self, reason: int) -> int:
        """Send the frames again once none can still be on its way. Returns the probes sent."""
        self._write(b"".join(f for _, f in self._unanswered) if self._probed else self._probe)
        return int(self._probed)

    def _reply(self, seconds: float, last: bool) -> tuple[int, bytes]:
        """The oldest frame's reply. After a call's `last`, flash may be written: keep quiet."""
        start = alive = stirred = time.monotonic()
        pause = _FLASH_PAUSE if last else self._patience
        probes = 0
        while (now := time.monotonic()) < alive + seconds:
            if not self._arrived:
                self._arrived.extend(self._listen())
            if self._arrived:
                kind, number, payload = self._arrived.popleft()
                if kind == BUSY:
                    alive = stirred = now
                    pause = max(pause, _FLASH_PAUSE)
                elif kind == AGAIN:
                    stirred, probes = now, self._again(number)
                elif DATA < kind <= FAILED and number == self._unanswered[0][0]:
                    self._unanswered.popleft()
                    self.last_heard = time.monotonic()
                    if stirred == start:
                        self._pace += (self.last_heard - start - self._pace) / 8
                    return kind, payload
            elif self.parser.noise.endswith((b"\n>>> ", b"\x04\x04>", b"\n\x04>")):
                raise Restarted("it restarted")
            elif probes < PROBES and now > stirred + min(pause * 3**probes, _LONGEST_PAUSE):
                self._write(self._probe)
                stirred, probes = now, probes + 1
        raise Lost("it stopped answering")
