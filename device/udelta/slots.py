"""A record that survives power loss: two checksummed files, STEM.0 and STEM.1, written in turn.

    "udlt" | version | sequence | header bytes | body bytes | header (JSON) | body | CRC-32

Numbers are little-endian uint32, and the CRC covers all that is before it. Of the intact
files, the one with the higher sequence number counts. The host runs this module too.
"""

import json
import struct
from collections.abc import Callable, Sequence
from typing import Any, BinaryIO

from udelta.checksum import crc32, file_crc32

_MAGIC = b"udlt"
_VERSION = 1
_PREFIX = "<4sIIII"
_PREFIX_BYTES = 20
NO_SUCH_FILE = 2  # ENOENT


class Slots:
    """What the two files hold now. `opener` is `open`, or stands in for it on the host.

    `fits(header, body's size, file at the body)` can refuse a file whose checksum is right.
    """

    def __init__(
        self,
        stem: str,
        opener: Callable[[str, str], Any] = open,
        fits: Callable[[Any, int, BinaryIO], bool] | None = None,
    ) -> None:
        self.path = stem + ".1"  # of the newest intact file, if `header` is not None
        self.spare = stem + ".0"  # where the next record goes
        self.header: Any = None
        self.sequence = self.offset = self.size = 0  # `offset` and `size` are the body's
        self.damaged = False  # a file is there, but is not intact
        for path, other in ((self.spare, self.path), (self.path, self.spare)):
            try:
                with opener(path, "rb") as file:
                    found = _read(file)
                    if found and fits and not fits(found[1], found[3], file):
                        found = None
            except OSError as error:
                if error.args[0] == NO_SUCH_FILE:
                    continue
                found = None
            if not found:
                self.damaged = True
            elif found[0] > self.sequence:
                self.sequence, self.header, self.offset, self.size = found
                self.path, self.spare = path, other


def encode(sequence: int, header: bytes, body: Sequence[Any] = ()) -> list[Any]:
    """The pieces of a file, to be written in order. The body's pieces are not copied."""
    pieces = [prefix(sequence, header, body), header]
    pieces += body
    crc = 0
    for piece in pieces:
        crc = crc32(piece, crc)
    return pieces + [struct.pack("<I", crc)]


def prefix(sequence: int, header: bytes, body: Sequence[Any]) -> bytes:
    size = sum(len(piece) for piece in body)
    return struct.pack(_PREFIX, _MAGIC, _VERSION, sequence, len(header), size)


def _read(file: BinaryIO) -> tuple[int, Any, int, int] | None:
    """(sequence, header, the body's offset, its size), or None if the file is not intact."""
    end = file.seek(0, 2) - 4
    if end < _PREFIX_BYTES:
        return None
    file.seek(0)
    crc = file_crc32(file, end)
    if struct.pack("<I", crc) != file.read(4):
        return None
    file.seek(0)
    magic, version, sequence, length, size = struct.unpack(_PREFIX, file.read(_PREFIX_BYTES))
    if magic == _MAGIC and version > _VERSION:
        # Not to be taken for damage, or the next save would overwrite it.
        raise ValueError("A newer microdelta wrote this model's files. Upgrade microdelta.")
    if magic != _MAGIC or not 0 < sequence < 0xFFFFFFFF or _PREFIX_BYTES + length + size != end:
        return None
    try:
        return sequence, json.loads(file.read(length)), end - size, size
    except (ValueError, RuntimeError):  # the second is for nesting too deep
        return None
