"""The link's commands that move files."""

import io
import os
from collections.abc import Iterator
from typing import Any

from udelta.checksum import file_crc32
from udelta.link_frames import MAX_PAYLOAD

try:
    import deflate
except ImportError:  # before 1.21
    deflate = None  # type: ignore[assignment]

_MODE = 0  # places in what os.stat gives
_SIZE = 6
_FOLDER = 0x4000  # a bit of the mode
_NO_SUCH_FILE = 2  # ENOENT
_INFLATED_BYTES = 512  # at a time

_file: Any = None


def list_folder(folder: str) -> dict[str, int]:
    """Each entry's size; -1 for a folder."""
    try:
        names = os.listdir(folder)
    except OSError as error:
        if error.args[0] != _NO_SUCH_FILE:
            raise
        return {}
    found = ((name, os.stat(folder + "/" + name)) for name in names)
    return {name: -1 if stat[_MODE] & _FOLDER else stat[_SIZE] for name, stat in found}


def checksums(folder: str) -> Iterator[bytes]:
    found = {}
    for name, size in list_folder(folder).items():
        if size >= 0:
            with open(folder + "/" + name, "rb") as file:
                found[name] = file_crc32(file, size)
            yield b""  # lets the link feed a watchdog
    return found  # type: ignore[return-value]


def read_file(path: str) -> Iterator[bytes]:
    with open(path, "rb") as file:
        while chunk := file.read(MAX_PAYLOAD):
            yield chunk


def create_file(path: str) -> bool:
    """Returns whether the file's pieces may come deflated."""
    global _file
    _file = open(path, "wb")  # noqa: SIM115
    return deflate is not None


def write_piece(count: int, window_bits: int) -> Iterator[bytearray]:
    """Flash is touched only after the last byte, when the host has gone quiet."""
    data = bytearray(count)
    yield data
    if window_bits:
        inflated: Any = deflate.DeflateIO(io.BytesIO(data), deflate.RAW, window_bits)
        while chunk := inflated.read(_INFLATED_BYTES):
            _file.write(chunk)
    else:
        _file.write(data)


def finish_file(path: str, size: int, crc: int, target: str) -> None:
    """Give the new file its name, if it reads back as it was sent."""
    _file.close()
    with open(path, "rb") as file:
        if file_crc32(file, size + 1) != crc:
            raise OSError("the flash gave back other bytes than were written")
    rename(path, target)


def rename(old: str, new: str) -> None:
    os.rename(old, new)
    if hasattr(os, "sync"):
        os.sync()
