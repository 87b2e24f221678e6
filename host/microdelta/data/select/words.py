"""Columns read as words: a target's labels, and a text column that is an input."""

import re
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from microdelta.data import labels, units
from microdelta.data.cells import Spelling, is_number
from microdelta.data.conventions import word_input
from microdelta.data.dataset import Label
from microdelta.data.table import Column
from microdelta.data.table.columns import NO_WORD
from microdelta_firmware.model.limits import MAX_UNITS
from microdelta_firmware.model.scaling import Ints

FEW_WORDS = 12  # for a text column to be an input unasked
MOST_WORDS = 64
_NUMBER_AND_UNIT = re.compile(r"([-+]?[\d.]+) ?(.*)")


def encode(column: Column, rows: Ints, known: Sequence[Label]) -> tuple[Ints, tuple[Label, ...]]:
    """Each of these rows' index into the labels, which are the known ones and then the new ones."""
    worded = column.worded[rows]
    if tuple(known) == (0, 1):  # True and False are also numbers
        worded &= np.isnan(column.numbers[rows])
    codes = np.zeros(len(rows), np.int64)
    if column.codes is not None:
        codes[:] = column.codes[rows]
    found, spelled = _spelled(column, rows[~worded])
    codes[~worded] = found + len(column.words)
    return labels.encode_words(codes, [*column.words, *_as_known(spelled, known)], known)


def _spelled(column: Column, rows: Ints) -> tuple[Ints, list[str]]:
    """Numbers as their files spell them, since 1.10 is not the label 1.1, nor 5 kg the label 5."""
    values, codes = np.unique(column.numbers[rows], return_inverse=True)
    spelled = [f"{value:.15g}" for value in values.tolist()]
    if len(values) > MAX_UNITS or not (column.unit or np.any(values % 1)):
        return codes, spelled
    cells = np.empty(len(column.numbers), object)
    cells[rows] = np.array(spelled, object)[codes]
    for start, speller in column.spellers:
        own = speller()
        cells[start : start + len(own)] = own
    seen: dict[str, int] = {}
    codes = np.array([seen.setdefault(cell, len(seen)) for cell in cells[rows].tolist()], np.int64)
    # A decimal comma comes from the program that saved the file, not from its user.
    return codes, [re.sub(r"^([-+]?\d+),(?=\d)", r"\1.", cell.strip()) for cell in seen]


def _as_known(spelled: list[str], known: Sequence[Label]) -> list[str]:
    """A spreadsheet saves 0.50 as 0.5. That is the known label, if only one has its value."""
    values = [_value(str(label)) for label in known]
    own = [_value(cell) for cell in spelled]
    return [
        str(known[values.index(value)])
        if value and values.count(value) == own.count(value) == 1
        else cell
        for cell, value in zip(spelled, own, strict=True)
    ]


def _value(label: str) -> tuple[float | None, str] | None:
    match = _NUMBER_AND_UNIT.fullmatch(label) if is_number(label) else None
    return match and (Spelling(decimal=".").number(match[1]), units.symbol(match[2]))


def count(column: Column) -> int:
    """About how many values a text column has: `encode` may find some of them the same."""
    assert column.codes is not None
    used = np.flatnonzero(np.bincount(column.codes[column.worded]))
    return len({column.words[code].casefold() for code in used.tolist()})


def can_be_input(column: Column) -> bool:
    """Whether it holds a few words over and over, and not numbers that could not be read."""
    return column.kind == "text" and count(column) <= min(MOST_WORDS, len(column.numbers) / 2)


def as_inputs(column: Column, known: Sequence[str] = ()) -> tuple[tuple[str, ...], list[Column]]:
    """A text column's values, and a column of 0 and 1 for each. Beyond `known`, a row has none."""
    rows = np.flatnonzero(column.worded | np.isfinite(column.numbers))
    found, names = encode(column, rows, known)
    words = tuple(known or map(str, names))
    place = np.full(len(column.numbers), NO_WORD, np.int32)
    place[rows] = found
    valid = (place != NO_WORD) & (place < len(words))
    strange = np.where(valid, NO_WORD, place).astype(np.int32)
    return words, [
        replace(
            column,
            name=word_input(column.name, word),
            unit="",
            numbers=np.where(valid, place == index, np.nan),
            codes=strange,
            words=list(map(str, names)),
            origin=column,
        )
        for index, word in enumerate(words)
    ]
