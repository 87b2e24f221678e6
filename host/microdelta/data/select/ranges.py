"""Columns beside the range of readings that a model was trained for."""

from collections.abc import Sequence

import numpy as np

from microdelta.data.table import Column, Table, listing
from microdelta_firmware.errors import MicrodeltaError
from microdelta_firmware.model.scaling import Floats, Scaling

SAMPLED_ROWS = 1000
MISFIT, FIT = 0.25, 0.02  # shares of all values that are out of range


def ends(scaling: Scaling) -> tuple[Floats, Floats]:
    """Each input's lowest and highest value. Beyond them it saturates."""
    low, high = scaling.low - 0.5, scaling.high + 0.5
    return scaling.center + low * scaling.step, scaling.center + high * scaling.step


def check_order(table: Table, inputs: Sequence[Column], scaling: Scaling) -> None:
    """Refuse columns taken by position, if their values show that they are one place off."""
    if _outside(inputs, scaling).mean() < MISFIT:
        return
    first = table.columns.index(inputs[0])
    for start in (first - 1, first + 1):
        others = table.columns[max(start, 0) : start + len(inputs)]
        numeric = len(others) == len(inputs) and all(each.kind == "number" for each in others)
        if numeric and _outside(others, scaling).mean() < FIT:
            raise MicrodeltaError(
                f"{table.title} has no names to match, and its readings seem to start in column "
                f"{start + 1}, not {first + 1}. Give it the same columns as the training data."
            )


def doubts(inputs: Sequence[Column], scaling: Scaling) -> list[str]:
    """A note on the inputs that are mostly out of range."""
    shares = _outside(inputs, scaling)
    names = [column.name for column, share in zip(inputs, shares, strict=True) if share > 0.5]
    note = f"Mostly outside the range seen in training: {listing(names, 6)}. Check their units."
    return [note] if names else []


def _outside(columns: Sequence[Column], scaling: Scaling) -> Floats:
    """The share of each column's values."""
    stride = 1 + len(columns[0].numbers) // SAMPLED_ROWS
    values = np.transpose([column.numbers[::stride] for column in columns])
    low, high = ends(scaling)
    shares: Floats = np.mean((values < low) | (values > high), axis=0)
    return shares
