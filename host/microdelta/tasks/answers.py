"""The y that users give to a trained model, as its class numbers or its quantities."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from microdelta import data
from microdelta.data import Label
from microdelta.data.labels import plain
from microdelta.data.table import listing
from microdelta_firmware.errors import MicrodeltaError
from microdelta_firmware.model.limits import MAX_UNITS
from microdelta_firmware.model.scaling import Floats, Ints
from udelta.labels import find_label, label_key


def class_numbers(
    labels: tuple[Label, ...], y: Any, rows: int, chosen: slice = slice(None)
) -> tuple[Ints, tuple[Label, ...]]:
    """The number of each chosen label in y, and `labels` with new ones added as they come."""
    given = np.asarray(y, object).reshape(-1)
    _check_rows(len(given), rows)
    values, known = given[chosen].tolist(), list(labels)
    numbers: dict[Any, int] = {label: number for number, label in enumerate(labels)}
    keys = [label_key(str(label)) for label in labels]
    try:
        for value in dict.fromkeys(values):
            if value in numbers:
                continue
            typed = plain(value) if isinstance(value, str | np.generic) else value
            numbers[value], label = find_label(known, typed, keys)
            if numbers[value] == len(known):
                known.append(label)
                keys.append(label_key(str(label)))
            if len(known) > len(labels) + MAX_UNITS:
                raise ValueError(f"Over {MAX_UNITS:,} labels are new to this model.")
    except (TypeError, ValueError) as error:
        raise MicrodeltaError(f"{error} Check that y holds a class for each row.") from error
    return np.fromiter(map(numbers.__getitem__, values), np.int64, len(values)), tuple(known)


def quantities(y: Any, rows: int, targets: Sequence[str]) -> Floats:
    """y as finite numbers, (rows, targets)."""
    try:
        values = np.asarray_chkfinite(data.readings(y, targets))
    except ValueError as error:
        raise MicrodeltaError(
            f"y must hold a number for each row and each target ({listing(targets)}). "
            "Leave out rows that lack one."
        ) from error
    _check_rows(len(values), rows)
    return values


def _check_rows(answers: int, rows: int) -> None:
    if answers != rows:
        raise MicrodeltaError(
            f"X has {rows:,} rows and y has {answers:,}. Give one answer for each row."
        )
