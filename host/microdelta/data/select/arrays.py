"""Arrays and data frames, checked and named."""

from collections.abc import Mapping, Sequence
from functools import partial
from typing import Any

import numpy as np

from microdelta.data import limits
from microdelta.data.cells import fold, is_number
from microdelta.data.conventions import Conventions, word_input
from microdelta.data.dataset import Dataset
from microdelta.data.labels import encode_labels
from microdelta.data.select import frames
from microdelta.data.select.selection import check_task
from microdelta.data.select.targets import are_classes
from microdelta.data.select.words import MOST_WORDS
from microdelta.data.table import is_unnamed, listing, unnamed
from microdelta.data.units import split_name
from microdelta_firmware.errors import MicrodeltaError
from microdelta_firmware.model.scaling import Floats

_NONE = Conventions()


def from_arrays(
    X: Any,
    y: Any = None,
    *,
    task: str | None = None,
    inputs: Sequence[str] | None = None,
    targets: Sequence[str] | None = None,
) -> Dataset:
    """X is (rows, inputs); y is (rows,) or (rows, targets). Data frames bring their names."""
    check_task(task)
    texts = _text_columns(X)
    given = inputs or _frame_names(X)
    if texts:
        given = _named(given, np.shape(X)[1], 0)
        X = _with_words(X, given, {given[place]: values for place, values in texts.items()})
    x = _floats(X, "X")
    x = x[:, None] if x.ndim == 1 else x
    if x.ndim != 2 or not x.size:
        raise MicrodeltaError(f"X must have the shape (rows, inputs), and has {x.shape}.")
    limits.check("values", x.size, "X")
    _check_finite(x, "X")
    columns = _named(given, len(given or ()) if texts else x.shape[1], 0)
    words = {columns[place]: values for place, values in texts.items()}
    names = tuple(
        name for c in columns for name in [word_input(c, w) for w in words.get(c, ())] or [c]
    )
    made = partial(Dataset, conventions=Conventions(words=words))
    zeros = np.zeros(len(x), np.int64)
    if y is None:
        return made(x, None, names, (), None, zeros, zeros)
    try:
        values = np.asarray(y)
    except ValueError as error:
        raise MicrodeltaError("y must have rows of one length.") from error
    if values.ndim not in (1, 2) or len(values) != len(x) or not values.size:
        raise MicrodeltaError(f"X has {len(x):,} rows, but y has the shape {values.shape}.")
    values = values.reshape(len(x), -1)
    outputs = _named(targets or _frame_names(y), values.shape[1], len(columns))
    if task == "classify" if task else len(outputs) == 1 and _holds_classes(values, outputs[0]):
        if len(outputs) > 1:
            raise MicrodeltaError("For classes, y holds one label a row, not one column a class.")
        numbers, labels = encode_labels(values)
        return made(x, numbers, names, outputs, labels, zeros, zeros)
    quantities = _floats(values, "y")
    _check_finite(quantities, "y")
    return made(x, quantities, names, outputs, None, zeros, zeros)


def readings(X: Any, inputs: Sequence[str], conventions: Conventions = _NONE) -> Floats:
    """X as (rows, inputs) for a trained model. What has names is matched by name."""
    columns = conventions.columns(inputs) if conventions.words else inputs
    if (hasattr(X, "keys") or hasattr(X, "columns")) and not all(map(is_unnamed, columns)):
        frames.check(X, tuple(columns), conventions, "X")
        X = _by_name(X, columns)
    if conventions.words and not (isinstance(X, np.ndarray) and X.shape[-1:] == (len(inputs),)):
        X = _with_words(X, columns, conventions.words)
    x = _floats(X, "X")
    if x.ndim < 2:
        x = x.reshape(-1, 1) if len(inputs) == 1 else x.reshape(1, -1)
    if x.ndim != 2 or x.shape[1] != len(inputs):
        raise MicrodeltaError(
            f"The model takes rows of {len(inputs)} values ({listing(inputs, 6)}), "
            f"and X has the shape {x.shape}."
        )
    if np.isnan(x).any():
        _check_finite(np.where(np.isinf(x), 0, x), "X")  # infinity saturates, as on a board
    return x


def _by_name(X: Any, inputs: Sequence[str]) -> Any:
    """The inputs of a data frame, or of one of its rows. Anything else is taken in order."""
    keys = getattr(X, "columns", X.keys() if hasattr(X, "keys") else ())
    names = [key for key in keys if isinstance(key, str)]
    if not names:
        return X
    own = {fold(name): name for name in names} | {name: name for name in names}
    found = [own.get(name) or own.get(fold(name)) for name in inputs]
    if None in found:
        bare = {fold(split_name(name)[0]): name for name in names if name not in found}
        found = [
            key or bare.pop(fold(split_name(n)[0]), None)
            for n, key in zip(inputs, found, strict=True)
        ]
    if not hasattr(X, "columns") and len(inputs) == 1 and None in found:
        return X  # a single column, whose keys are its rows
    if lacking := [name for name, key in zip(inputs, found, strict=True) if key is None]:
        raise MicrodeltaError(f"X lacks the model's inputs {listing(lacking)}.")
    if hasattr(X, "columns"):
        return X[found]
    return np.array([X[key] for key in found], object).T


def _text_columns(X: Any) -> dict[int, tuple[str, ...]]:
    """By place, the values of each column that holds a few words over and over."""
    try:
        first = np.asarray(X[:1] if not hasattr(X, "iloc") else X.iloc[:1], object)
    except (TypeError, ValueError, IndexError, KeyError):
        return {}  # `_floats` says what is wrong
    places = [
        i
        for i, cell in enumerate(first[0] if first.ndim == 2 and len(first) else ())
        if _is_word(cell)
    ]
    cells = np.asarray(X, object) if places else first
    found = {}
    for place in places if cells.ndim == 2 else ():
        if len(set(map(str, cells[:, place]))) <= min(MOST_WORDS, len(cells) / 2):
            found[place] = tuple(map(str, encode_labels(cells[:, place])[1]))
    return found


def _is_word(cell: object) -> bool:
    return isinstance(cell, str) and not is_number(cell)


def _with_words(X: Any, columns: Sequence[str], words: Mapping[str, Sequence[str]]) -> Floats:
    """X with a column of 0 and 1 for each value of each text column."""
    cells = np.atleast_1d(np.asarray(X, object))
    if cells.ndim == 1:
        cells = cells.reshape(-1, 1) if len(columns) == 1 else cells[None]
    if cells.shape[1:] != (len(columns),):
        raise MicrodeltaError(
            f"The model takes rows of {len(columns)} values ({listing(columns, 6)}), "
            f"and X has the shape {cells.shape}."
        )
    parts = []
    for name, column in zip(columns, cells.T, strict=True):
        if name not in words:
            parts.append(_floats(column, f'The column "{name}"')[:, None])
            continue
        numbers, values = encode_labels(column, words[name])
        if len(values) > len(words[name]):
            raise MicrodeltaError(
                f'"{name}" is one of {listing(words[name])}, and X has {values[-1]!r}.'
            )
        parts.append(np.eye(len(values))[numbers])
    return np.hstack(parts)


def _holds_classes(values: Any, name: str) -> bool:
    if values.dtype.kind in "bSU" or any(isinstance(v, str | bool) for v in values[:100, 0]):
        return True
    return are_classes(_floats(values, "y"), name)


def _frame_names(frame: Any) -> list[str] | None:
    names: list[Any] = list(getattr(frame, "columns", [getattr(frame, "name", None)]))
    return names if all(isinstance(name, str) for name in names) else None


def _named(names: Sequence[str] | None, count: int, first: int) -> tuple[str, ...]:
    if names is None:
        return tuple(map(unnamed, range(first, first + count)))
    if len(names) != count or len(set(names)) != count:
        raise MicrodeltaError(f"{count} columns need {count} different names: {listing(names)}.")
    return tuple(names)


def _floats(values: Any, name: str) -> Floats:
    try:
        array = np.asarray(values)
        if array.dtype.kind in "cmM":
            raise TypeError(f"it holds {array.dtype}")
        numbers = array.astype(np.float64, copy=False)
    except (TypeError, ValueError, OverflowError) as error:
        for title, column in values.items() if hasattr(values, "iloc") and values.ndim == 2 else ():
            _floats(column, f'The column "{title}"')  # raises for the one that is at fault
        raise MicrodeltaError(
            f"{name} must hold only numbers, in rows of one length: {error}"
        ) from error
    return np.where(values.mask, np.nan, numbers) if np.ma.is_masked(values) else numbers


def _check_finite(values: Floats, name: str) -> None:
    if not np.isfinite(values).all():
        row, column = np.argwhere(~np.isfinite(values))[0]
        raise MicrodeltaError(
            f"{name}[{row}, {column}] is {values[row, column]}. Leave that row out, or fill it in."
        )
