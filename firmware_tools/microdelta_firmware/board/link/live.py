"""The host's end of the link to a running program, which serves it from `udelta.poll()`."""

import base64
from collections.abc import Callable

from microdelta_firmware.board.link.calls import PROBES, Frame, Link
from microdelta_firmware.board.link.port import Line, Restarted
from udelta import link_frames as frames

_SPARE_BYTES = 16  # of the ring: on USB, a full one keeps even Ctrl-C out
_WITH_TOP_BIT = bytes(value | frames.TOP_BIT for value in range(256))
_LONGEST_LINE = 1024


class Printed:
    """Passes on what the program prints, a line at a time."""

    def __init__(self, show: Callable[[str], None]) -> None:
        self._show = show
        self._rest = b""

    def add(self, data: bytes) -> None:
        *lines, self._rest = (self._rest + data).split(b"\n")
        if len(self._rest) > _LONGEST_LINE:
            lines.append(self._rest)
            self._rest = b""
        for line in lines:
            if text := line.partition(frames.MARK)[0].rstrip(b"\r"):  # less any damaged frame
                self._show(text.decode(errors="replace"))

    def flush(self) -> None:
        self.add(b"\n")


class LiveLink(Link):
    """One frame at a time, and never a Ctrl-C. Make it when the board has just said HELLO."""

    _window = 1
    _probe = bytes([frames.END])
    _full_reply = frames.LIVE_PAYLOAD

    def __init__(self, line: Line, ring: int, printed: Printed) -> None:
        super().__init__(line, ring)
        self._printed = printed
        self._last_words = b""
        self.fit(ring)

    def fit(self, ring: int) -> None:
        """Make frames as long as this input ring allows."""
        letters = ring - PROBES - _SPARE_BYTES
        self._payload = min(letters // 4 * 3 - frames.OVERHEAD, frames.MAX_PAYLOAD)

    def leave(self) -> None:
        """Let the program drop all that it holds for us."""
        self._line.write(bytes([frames.KNOCK]))
        self.greeted(self._patience)  # or its answer would reach the port's next user
        self._pass_on()
        self._printed.flush()

    def _wrap(self, frame: bytes) -> bytes:
        return base64.b64encode(frame).translate(_WITH_TOP_BIT) + self._probe

    def _listen(self) -> list[Frame]:
        found = super()._listen()
        self._pass_on()
        if self._last_words.endswith(b"\n>>> ") and not found:
            raise Restarted("its program ended")
        return found

    def _pass_on(self) -> None:
        said, self.parser.noise = self.parser.noise, b""
        self._last_words = (self._last_words + said)[-8:]
        self._printed.add(said)

    def _again(self, reason: int) -> int:
        """A slow program answers a probe late, behind the reply that it was sent for."""
        if self._probed or reason == frames.DAMAGED:
            self._write(self._unanswered[0][1])
        return 0
