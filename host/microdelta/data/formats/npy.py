"""NumPy's .npy and .npz files. Nothing in them is unpickled."""

import io
import warnings
import zipfile
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from microdelta.data import limits
from microdelta.data.table import listing
from microdelta.data.table.sheet import Sheet, from_columns
from microdelta_firmware.errors import MicrodeltaError

Array = NDArray[Any]


def recognises(path: Path, content: bytes) -> bool:
    zipped = content.startswith(b"PK") and path.suffix.lower() == ".npz"
    return content.startswith(b"\x93NUMPY") or (zipped and b"model.json" not in content[:64])


def read(path: Path, content: bytes) -> Sheet:
    """An array is (rows,), (rows, columns) or (recordings, readings, channels).

    The arrays of an .npz stand side by side, the widest first, so that `y` follows `X`.
    """
    arrays = dict(sorted(_load(path, content).items(), key=lambda item: -item[1].ndim))
    shapes = listing([f"{name} {array.shape}".strip() for name, array in arrays.items()], 6)
    first = next(iter(arrays.values()), np.zeros(0))
    if first.ndim > 3 or any(a.ndim == 0 or len(a) != len(first) for a in arrays.values()):
        raise MicrodeltaError(
            f"{path} holds {shapes}. Save arrays of one length, each (rows,), (rows, columns) or "
            "(recordings, readings, channels)."
        )
    length = first.shape[1] if first.ndim == 3 else 1  # of a recording
    names: list[str] = []
    columns: list[Array] = []
    for name, array in arrays.items():
        if array.ndim == 3 and array.shape[1] != length:
            raise MicrodeltaError(f"{path} holds {shapes}. Give its recordings one length.")
        width = len(array.dtype.names or "1") * (array.shape[-1] if array.ndim > 1 else 1)
        limits.check_table(len(array) * length, len(columns) + width, path)
        for title, column in _columns(path, name, array):
            names.append(title)
            columns.append(column.ravel() if array.ndim == 3 else np.repeat(column, length))
    sheet = from_columns(path, f"NumPy, {shapes}", names, columns)
    if first.ndim == 3:
        sheet.restarts = list(range(length + 1, sheet.rows + 1, length))
    return sheet


def _load(path: Path, content: bytes) -> dict[str, Array]:
    try:
        with warnings.catch_warnings(action="ignore"):  # about headers from Python 2
            if not content.startswith(b"PK"):
                return {"": np.load(io.BytesIO(content))}
            entries = zipfile.ZipFile(io.BytesIO(content)).infolist()
            limits.check("bytes", sum(entry.file_size for entry in entries), path)
            limits.check("columns", len(entries), path)
            arrays = {name: np.asarray(a) for name, a in np.load(io.BytesIO(content)).items()}
            return {name: array for name, array in arrays.items() if array.ndim}  # no settings
    except MicrodeltaError:
        raise
    except Exception as error:  # NumPy lets the errors of zip and of Python's parser through
        raise MicrodeltaError(
            f"{path} is not a readable NumPy file ({str(error)[:100]}). Save plain arrays of "
            "numbers or text with np.save."
        ) from error


def _columns(path: Path, name: str, array: Array) -> list[tuple[str, Array]]:
    fields = array.dtype.names or ()
    if fields and array.ndim == 1 and all(array[key].ndim <= 2 for key in fields):
        return [each for key in fields for each in _columns(path, key, array[key])]
    if array.dtype.kind not in "biufUSM":
        raise MicrodeltaError(f"{path} holds {array.dtype}. Save real numbers or text.")
    if array.dtype.kind == "S":
        array = np.char.decode(array, errors="replace")
    if array.ndim == 1:
        return [(name, array)]
    return [(name and f"{name} {i + 1}", array[..., i]) for i in range(array.shape[-1])]
