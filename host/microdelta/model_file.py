"""The model file: a zip that NumPy can open, of `model.json` and, in its order, its arrays.

A value is written field by field, and read back against its dataclass's annotations. Nothing is
compressed, so that the bytes are the same on every machine.
"""

import io
import json
import math
import zipfile
from dataclasses import MISSING, fields, is_dataclass
from functools import cache
from types import NoneType, UnionType
from typing import Any, TypeVar, Union, get_args, get_origin, get_type_hints

import numpy as np
from numpy.typing import NDArray

from microdelta_firmware.errors import MicrodeltaError

FORMAT = "microdelta model"
VERSION = 1
HEADER, ARRAYS = "model.json", "arrays.bin"
MAX_BYTES = 32 << 20
MAX_HEADER_BYTES = 2 << 20
INTEGERS = ("|i1", "<i2", "<i4", "<i8")
FLOATS = ("<f4", "<f8")

T = TypeVar("T")


def encode(value: object) -> bytes:
    """A dataclass of numbers, text, bytes, arrays, tuples and further dataclasses as a file."""
    arrays = bytearray()
    header = {"format": FORMAT, "version": VERSION, "model": _plain(value, arrays)}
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


def decode(kind: type[T], data: bytes, name: str) -> T:
    """The `kind` that `encode` wrote. `name` is what messages call the file."""
    if len(data) > MAX_BYTES:
        raise MicrodeltaError(
            f"{name} is over {MAX_BYTES >> 20} MB, which no model is. Give a file that "
            "`microdelta train` wrote."
        )
    try:
        with zipfile.ZipFile(io.BytesIO(data)) as archive:
            header = json.loads(_member(archive, HEADER, MAX_HEADER_BYTES))
            _require(header["format"] == FORMAT and header["version"] >= 1)
            if header["version"] <= VERSION:
                arrays = io.BytesIO(_member(archive, ARRAYS, MAX_BYTES))
                with np.errstate(all="ignore"):
                    value: T = _typed(kind, header["model"], arrays)
                _require(not arrays.read(1))
                return value
    except (
        zipfile.BadZipFile,
        ArithmeticError,
        EOFError,
        LookupError,
        RuntimeError,  # an encrypted member, an unknown zip version, nesting too deep
        TypeError,
        ValueError,
    ) as error:
        raise MicrodeltaError(
            f"{name} is not a microdelta model, or it is damaged. Give a file that "
            "`microdelta train` wrote, or train again."
        ) from error
    raise MicrodeltaError(
        f"{name} has format version {header['version']}, and this microdelta reads up to "
        f"{VERSION}. Upgrade microdelta."
    )


def _member(archive: zipfile.ZipFile, name: str, most: int) -> bytes:
    member = archive.getinfo(name)
    _require(member.compress_type == zipfile.ZIP_STORED and member.file_size <= most)
    return archive.read(member)  # checks its CRC-32


def _require(condition: object) -> None:
    if not condition:
        raise ValueError("not what a model file holds")


def _plain(value: Any, arrays: bytearray) -> Any:
    """`value` for JSON. Arrays and bytes move to `arrays`, and leave [type, shape]."""
    if is_dataclass(value):
        return {field.name: _plain(getattr(value, field.name), arrays) for field in fields(value)}
    if isinstance(value, tuple):
        return [_plain(item, arrays) for item in value]
    if isinstance(value, bytes):
        value = np.frombuffer(value, np.int8)
    if not isinstance(value, np.ndarray):
        return value.item() if isinstance(value, np.generic) else value
    kinds = FLOATS if value.dtype.kind == "f" else INTEGERS
    with np.errstate(over="ignore"):
        narrowest = next(kind for kind in kinds if np.array_equal(value.astype(kind), value))
    arrays += value.astype(narrowest).tobytes()
    return [narrowest, list(value.shape)]


_hints = cache(get_type_hints)


def _typed(kind: Any, plain: Any, arrays: io.BytesIO) -> Any:
    """The inverse of `_plain`, for a value that is annotated as `kind`."""
    origin, arguments = get_origin(kind), get_args(kind)
    if origin in (Union, UnionType):
        # Only scalars share a union with anything but None.
        kind = type(plain) if type(plain) in arguments else arguments[0]
        return _typed(kind, plain, arrays)
    if is_dataclass(kind):
        return _instance(kind, plain, arrays)
    if origin is tuple:
        _require(type(plain) is list)
        kinds = [arguments[0]] * len(plain) if arguments[-1] is ... else arguments
        return tuple(_typed(k, item, arrays) for k, item in zip(kinds, plain, strict=True))
    if kind is bytes:
        return _array(plain, arrays, INTEGERS[:1]).tobytes()
    if origin is np.ndarray:  # NDArray[element] up to NumPy 2.4
        return _annotated_array(get_args(arguments[1])[0], plain, arrays)
    if origin is NDArray:
        return _annotated_array(arguments[0], plain, arrays)
    if kind is float:
        _require(type(plain) in (int, float) and math.isfinite(plain))
        return float(plain)
    _require(kind in (NoneType, bool, int, str) and type(plain) is kind)
    _require(kind is not int or abs(plain) < 1 << 63)
    return plain


def _instance(kind: Any, plain: Any, arrays: io.BytesIO) -> Any:
    """A field that a later release adds with a default may be absent."""
    hints = _hints(kind)
    needed = {field.name for field in fields(kind) if field.default is MISSING}
    _require(type(plain) is dict and needed <= plain.keys() <= hints.keys())
    return kind(**{name: _typed(hints[name], item, arrays) for name, item in plain.items()})


def _annotated_array(element: Any, plain: Any, arrays: io.BytesIO) -> Any:
    if element is np.int64:
        return _array(plain, arrays, INTEGERS).astype(np.int64)
    values = _array(plain, arrays, FLOATS)
    _require(np.isfinite(values).all())
    return values.astype(np.float64) if element is np.float64 else values.copy()


def _array(plain: Any, arrays: io.BytesIO, kinds: tuple[str, ...]) -> Any:
    kind, shape = plain
    _require(kind in kinds and len(shape) <= 3)
    _require(all(type(size) is int and 0 <= size <= MAX_BYTES for size in shape))
    return np.frombuffer(arrays.read(math.prod(shape) * np.dtype(kind).itemsize), kind).reshape(
        shape
    )
