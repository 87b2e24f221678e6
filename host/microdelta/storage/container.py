"""The model file's container: a zip that NumPy can open, of `model.json` and its arrays.

Nothing is compressed, so that the bytes are the same on every machine.
"""

import io
import json
import math
import zipfile
from collections.abc import Callable
from typing import Any, TypeVar

import numpy as np
from numpy.typing import NDArray

from microdelta_firmware.errors import MicrodeltaError
from microdelta_firmware.model.stored import Stored, require

FORMAT = "microdelta model"
VERSION = 2
HEADER, ARRAYS = "model.json", "arrays.bin"
MAX_BYTES = 32 << 20
MAX_HEADER_BYTES = 2 << 20
MAX_DIMENSIONS = 3
INTEGERS = ("|i1", "<i2", "<i4", "<i8")
FLOATS = ("<f4", "<f8")

T = TypeVar("T")


def encode(model: Stored) -> bytes:
    arrays = bytearray()
    header = {"format": FORMAT, "version": VERSION, "model": _without_arrays(model, arrays)}
    text = json.dumps(header, separators=(",", ":"), allow_nan=False).encode()
    if len(text) > MAX_HEADER_BYTES:
        raise MicrodeltaError(
            f"The labels and column names take over {MAX_HEADER_BYTES >> 20} MB. Shorten them."
        )
    file = io.BytesIO()
    with zipfile.ZipFile(file, "w") as archive:
        for name, content in ((HEADER, text), (ARRAYS, arrays)):
            member = zipfile.ZipInfo(name)  # dated 1980
            member.create_system = 3  # as on Linux, wherever it is written
            member.external_attr = 0o644 << 16
            archive.writestr(member, content)
    return file.getvalue()


def decode(data: bytes, name: str, read: Callable[[int, Stored], T]) -> T:
    """What `read` makes of a file's version and its fields. Messages call the file `name`."""
    if len(data) > MAX_BYTES:
        raise MicrodeltaError(
            f"{name} is over {MAX_BYTES >> 20} MB, which no model is. Give a file that "
            "`microdelta train` wrote."
        )
    try:
        with zipfile.ZipFile(io.BytesIO(data)) as archive:
            header = json.loads(_member(archive, HEADER, MAX_HEADER_BYTES))
            require(
                header["format"] == FORMAT
                and header["version"] >= 1
                and type(header["version"]) is int
            )
            if header["version"] <= VERSION:
                arrays = io.BytesIO(_member(archive, ARRAYS, MAX_BYTES))
                model = _with_arrays(header["model"], arrays)
                require(not arrays.read(1))
                with np.errstate(all="ignore"):
                    return read(header["version"], model)
    except (
        zipfile.BadZipFile,
        ArithmeticError,
        AttributeError,
        EOFError,
        LookupError,
        RuntimeError,  # an encrypted member, an unknown zip version, nesting too deep
        TypeError,
        ValueError,
    ) as error:
        raise MicrodeltaError(
            f"{name} is not a microdelta model, or it is damaged. Give a file that "
            "`microdelta train` wrote, before any data files, or train again."
        ) from error
    raise MicrodeltaError(
        f"{name} has format version {header['version']}, and this microdelta reads up to "
        f"{VERSION}. Upgrade microdelta."
    )


def _member(archive: zipfile.ZipFile, name: str, most: int) -> bytes:
    member = archive.getinfo(name)
    require(member.compress_type == zipfile.ZIP_STORED and member.file_size <= most)
    return archive.read(member)  # checks its CRC-32


def _without_arrays(value: Any, arrays: bytearray) -> Any:
    """`value` for JSON. Each array moves to `arrays`, and leaves [type, shape]."""
    if isinstance(value, dict):
        return {name: _without_arrays(item, arrays) for name, item in value.items()}
    if isinstance(value, list | tuple):
        return [_without_arrays(item, arrays) for item in value]
    if not isinstance(value, np.ndarray):
        return value.item() if isinstance(value, np.generic) else value
    kinds = FLOATS if value.dtype.kind == "f" else INTEGERS
    with np.errstate(over="ignore"):
        narrowest = next(kind for kind in kinds if np.array_equal(value.astype(kind), value))
    arrays += value.astype(narrowest).tobytes()
    return [narrowest, list(value.shape)]


def _with_arrays(plain: Any, arrays: io.BytesIO) -> Any:
    match plain:
        case dict():
            return {name: _with_arrays(item, arrays) for name, item in plain.items()}
        case [str(kind), list(shape)]:
            return _array(kind, shape, arrays)
        case list():
            return [_with_arrays(item, arrays) for item in plain]
    return plain


def _array(kind: str, shape: list[int], arrays: io.BytesIO) -> NDArray[Any]:
    require(kind in (*INTEGERS, *FLOATS) and len(shape) <= MAX_DIMENSIONS)
    require(all(type(size) is int and 0 <= size <= MAX_BYTES for size in shape))
    content = arrays.read(math.prod(shape) * np.dtype(kind).itemsize)
    return np.frombuffer(content, kind).reshape(shape)
