"""Keeping what a board's own program prints, as a labelled recording."""

import itertools
import math
import re
import time
from dataclasses import dataclass
from pathlib import Path

from microdelta_firmware.board.link.port import Line, Lost
from microdelta_firmware.errors import MicrodeltaError

SILENT_SECONDS = 30  # for the first byte; a program may print only when it is moved
# A board on its own USB keeps what it printed while the port was closed, and sends that some
# 16 ms after the port is opened.
STALE_SECONDS = 0.1
HELD_SECONDS = 1  # of silence, after which the board may be one that its port holds in reset
MAX_LINE_BYTES = 1 << 16
MAX_NAME_BYTES = 200
CUT_OFF = b"# cut off: "  # such a line can look whole, and hold a wrong number

NUMBER = re.compile(rb"(?<![\w.])\d")  # and not the end of a name such as x1
NO_ROW = (b"#", b"MicroPython ", b"MPY: ", b"Traceback ", b'  File "')
# What some file system refuses or changes, and what a name's reader would take for something else.
UNSAFE = re.compile(r'[\x00-\x1f\x7f<>:"/\\|?*%]|^[._~]|\.$')
DEVICE_NAME = re.compile(r"(?i)(con|prn|aux|nul|com\d|lpt\d)(\.|$)")


@dataclass
class Recording:
    """A file in a label's folder. It is made by the first line, under a name that no file has."""

    folder: Path
    path: Path | None = None
    rows: int = 0
    seconds: float = 0.0  # from the first line to the latest
    ended: str = "limit"  # or "interrupted", or "unplugged"

    @property
    def rate(self) -> float:
        """Rows per second."""
        return (self.rows - 1) / self.seconds if self.rows and self.seconds else 0.0

    def append(self, content: bytes) -> None:
        """Nothing is left in a buffer, so even a killed program has kept it."""
        with (self.path or self._create()).open("ab") as file:
            file.write(content)

    def set_aside(self) -> str:
        """Rename a file that has no rows, so that training does not read it. Gives its start."""
        assert self.path is not None
        start = self.path.read_bytes()[:300].decode(errors="replace").strip()
        self.path = self.path.rename(self.path.with_suffix(f".{time.time_ns():x}.empty"))
        return start

    def _create(self) -> Path:
        self.folder.mkdir(parents=True, exist_ok=True)
        # After the highest, not in a gap: names stay in the order of time.
        stems = (path.stem.rpartition("_")[2] for path in self.folder.iterdir())
        numbers = itertools.count(max((int(s) for s in stems if s.isdecimal()), default=0) + 1)
        while self.path is None:
            path = self.folder / f"{self.folder.name}_{next(numbers):03}.csv"
            try:
                path.touch(exist_ok=False)
            except FileExistsError:
                continue
            self.path = path
        return self.path


def label_folder(label: str) -> str:
    """A name that every file system takes, and that `urllib.parse.unquote` makes the label."""
    name = UNSAFE.sub(lambda found: f"%{ord(found[0]):02X}", label.strip())
    if DEVICE_NAME.match(name):
        name = f"%{ord(name[0]):02X}{name[1:]}"
    if not 0 < len(name.encode(errors="replace")) <= MAX_NAME_BYTES:
        raise MicrodeltaError(f"A label takes 1 to {MAX_NAME_BYTES} bytes. Change --label.")
    return name


def capture(
    line: Line, recording: Recording, rows: float = math.inf, seconds: float = math.inf
) -> None:
    """Listen to a port that was just opened, until a limit, Ctrl-C or an unplugged cable.

    Nothing is sent, so the board's program is not disturbed.
    """
    first: float | None = None
    received = bytearray()
    try:
        heard = b"" if line.is_sim else _stale(line)
        if heard and not heard.endswith((b"\n", b"\r")):
            received += CUT_OFF + heard.splitlines()[-1]
        opened, released = time.monotonic(), bool(heard)
        while recording.rows < rows and (waited := time.monotonic() - opened) < seconds:
            silent = not (received or recording.path)
            if silent and waited > SILENT_SECONDS:
                break
            if silent and waited > HELD_SECONDS and not released:
                line.release_reset()
                released = True
            received += line.read()
            if _keep_lines(received, recording, rows):
                first = first or time.monotonic()
                recording.seconds = time.monotonic() - first
    except KeyboardInterrupt:
        recording.ended = "interrupted"
    except Lost:
        recording.ended = "unplugged"
    _keep_lines(received, recording, rows)
    if received and recording.rows < rows:
        recording.append(CUT_OFF + received.removeprefix(CUT_OFF) + b"\n")


def _stale(line: Line) -> bytes:
    """What comes so soon that it may be from before this recording."""
    time.sleep(STALE_SECONDS)
    return line.read()


def _keep_lines(received: bytearray, recording: Recording, rows: float) -> bool:
    """Move whole lines to the file, up to `rows` rows in all, and say whether there were any."""
    size, count = 0, recording.rows
    for line in received.splitlines(keepends=True):
        if count >= rows or not (line.endswith((b"\n", b"\r")) or len(line) > MAX_LINE_BYTES):
            break
        size += len(line)
        count += NUMBER.search(line) is not None and not line.startswith(NO_ROW)
    if size:
        recording.append(bytes(received[:size]))
        del received[:size]
        recording.rows = count
    return size > 0
