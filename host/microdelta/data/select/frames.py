"""Holding data frames to a model's units and rate, as files are held."""

from pathlib import Path
from typing import Any

import numpy as np

from microdelta.data import limits
from microdelta.data.cells import fold
from microdelta.data.conventions import Conventions
from microdelta.data.table import rates
from microdelta.data.table.joining import join
from microdelta.data.table.sheet import from_columns
from microdelta.data.units import split_name


def check(given: Any, names: tuple[str, ...], conventions: Conventions, where: str) -> None:
    """`given` may be a frame, a named column, a row with names, or a list of frames."""
    if isinstance(given, list | tuple):
        for frame in given if given and hasattr(given[0], "columns") else ():
            check(frame, names, conventions, where)
    elif hasattr(given, "keys"):
        keys = list(given.keys()[: limits.LIMITS["columns"]] if hasattr(given, "iloc") else given)
        _check_units([*keys, getattr(given, "name", None)], names, conventions, where)
        if conventions.rate and hasattr(given, "columns") and len(given):
            _check_rate(given, conventions, where)


def _check_units(
    keys: list[Any], names: tuple[str, ...], conventions: Conventions, where: str
) -> None:
    stated = dict(split_name(key) for key in keys if isinstance(key, str) and key not in names)
    stated = {fold(bare): unit for bare, unit in stated.items() if unit}
    for name in names if stated else ():
        if name not in keys:
            conventions.check_unit(name, stated.get(fold(split_name(name)[0]), ""), where)


def _check_rate(frame: Any, conventions: Conventions, where: str) -> None:
    columns = {str(name): np.asarray(frame[name])[: rates.SAMPLED_ROWS] for name in frame.columns}
    columns["time"] = columns.get("time", np.asarray(getattr(frame, "index", ())))
    usable = {
        name: each if each.dtype.kind in "iuf" else each[: rates.SAMPLED_ROWS].astype(str)
        for name, each in columns.items()
        if each.dtype.kind == "M" or (each.dtype.kind in "iuf" and name in frame.columns)
    }
    if usable:
        table = join([from_columns(Path(where), "", list(usable), list(usable.values()))])
        conventions.check_rate(rates.of_files(table)[0], where)
