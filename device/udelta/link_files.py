"""The link's commands that move files."""

import io
import os
from collections.abc import Generator, Iterator
from typing import Any

from udelta.checksum import crc32
from udelta.layout import STAT_SIZE
from udelta.link_frames import MAX_PAYLOAD

try:
    import deflate
except ImportError:  # before 1.21
    deflate = None  # type: ignore[assignment]

_FOLDER = 0x4000  # an entry's type
_NO_FILE = 2  # ENOENT
# Between two pauses; each takes well under a millisecond on a Pico.
PIECE_BYTES = 512
_WRITTEN_BYTES = 128

_file: Any = None


def list_folder(folder: str) -> Generator[bytes, None, Any]:
    """Returns each entry's size; -1 for a folder."""
    found = {}
    try:
        for entry in os.ilistdir(folder):
            yield b""
            name = entry[0]
            size = entry[3] if len(entry) > 3 else os.stat(folder + "/" + name)[STAT_SIZE]
            found[name] = -1 if entry[1] == _FOLDER else size
    except OSError as error:
        if error.args[0] != _NO_FILE:
            raise
    return found


def checksums(folder: str) -> Generator[bytes, None, Any]:
    found = {}
    sizes: Any = yield from list_folder(folder)
    for name, size in sizes.items():
        if size >= 0:
            found[name] = yield from read_slowly(folder + "/" + name, None)
    return found


def read_slowly(path: str, into: Any) -> Generator[bytes, None, Any]:
    """Returns a file's CRC-32. Its bytes go `into` a memoryview, if one is given."""
    crc, start = 0, 0
    chunk = memoryview(bytearray(PIECE_BYTES))
    with open(path, "rb") as file:
        yield b""
        while size := file.readinto(chunk):
            crc = crc32(chunk[:size], crc)
            if into:
                into[start : start + size] = chunk[:size]
            start += size
            yield b""
    return crc


def read_file(path: str) -> Iterator[bytes]:
    with open(path, "rb") as file:
        yield b""
        while chunk := file.read(MAX_PAYLOAD):
            yield chunk


def create_file(path: str) -> bool:
    """Returns whether the file's pieces may come deflated."""
    global _file
    _file = open(path, "wb")  # noqa: SIM115
    return deflate is not None


def write_piece(count: int, window_bits: int) -> Iterator[Any]:
    """Flash is touched only after the last byte, when the host has gone quiet."""
    data = bytearray(count)
    yield data
    source: Any = io.BytesIO(data)
    if window_bits:
        source = deflate.DeflateIO(source, deflate.RAW, window_bits)
    while chunk := source.read(_WRITTEN_BYTES):
        yield b""
        _file.write(chunk)
        yield b""


def finish_file(path: str, crc: int, target: str) -> Iterator[bytes]:
    """Give the new file its name, if it reads back as it was sent."""
    global _file
    _file.close()
    _file = None
    yield b""
    if (yield from read_slowly(path, None)) != crc:
        raise OSError("the flash gave back other bytes than were written")
    rename(path, target)


def rename(old: str, new: str) -> None:
    os.rename(old, new)
    if hasattr(os, "sync"):
        os.sync()
