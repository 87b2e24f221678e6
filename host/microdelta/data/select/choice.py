"""A table's columns once each has its part, and the rows that are complete in them."""

from dataclasses import dataclass, field
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from microdelta.data.conventions import Conventions
from microdelta.data.dataset import Dataset, Label
from microdelta.data.select import words
from microdelta.data.table import Column, Skipped, Table, clocks, listing
from microdelta_firmware.errors import MicrodeltaError
from microdelta_firmware.model.scaling import Floats, Ints

THINNED = 0.2  # a share of its rows that one class loses, beyond that of the others


@dataclass(eq=False)
class Choice:
    table: Table
    inputs: list[Column]
    targets: list[Column]
    classify: bool
    known: tuple[Label, ...] = ()  # a trained model's labels
    split_at_gaps: bool = False
    notes: list[str] = field(default_factory=list)
    conventions: Conventions = field(default_factory=Conventions)

    def __post_init__(self) -> None:
        for column in self.inputs + self.targets:
            if column.problem and not (self.classify and column in self.targets):
                raise MicrodeltaError(column.problem)
            if column.absent_from:
                raise MicrodeltaError(
                    f'{column.absent_from} has no column "{column.name}", as the other files do. '
                    "Leave that file out, or give all files the same header."
                )
            if column.kind == "empty":
                raise MicrodeltaError(
                    f'The column "{column.name}" has no values in {self.table.title}.'
                )
            if column.kind != "number" and not self._takes_words(column):
                example = column.word(int(column.worded.argmax()))
                raise MicrodeltaError(
                    f'The column "{column.name}" holds text, such as "{example}", where numbers '
                    f"are needed. Text is an input only with up to {words.MOST_WORDS} values "
                    "that recur, and without --window. Correct it, or use other columns."
                )

    def _takes_words(self, column: Column) -> bool:
        return self.classify and column in self.targets

    def _usable(self, column: Column) -> NDArray[np.bool_]:
        usable = np.isfinite(column.numbers)
        if column.codes is None or not self._takes_words(column):
            return usable
        if column.kind != "number" or self.known:
            return usable | column.worded
        # Among numbered classes, a word that comes again is a class, and a lone one is damage.
        again = np.flatnonzero(np.bincount(column.codes[column.worded]) > 1)
        return usable | np.isin(column.codes, again)

    @cached_property
    def complete(self) -> NDArray[np.bool_]:
        """For each of the table's rows, whether it has all the values that are needed."""
        complete = np.ones(len(self.table), bool)
        for column in self.inputs + self.targets:
            complete &= self._usable(column)
        return complete

    def left_out(self, most: int | None = None) -> list[Skipped]:
        """The rows that are not complete, each with the first value that it lacks."""
        rows = np.flatnonzero(~self.complete)[:most]
        reasons: dict[int, str] = {}
        for column in self.inputs + self.targets:
            for row in rows[~self._usable(column)[rows]].tolist():
                word = column.word(row)
                kind = "a value that the model knows" if column.origin else "a number"
                lack = "has no value" if word is None else f'is "{word}", not {kind}'
                reasons.setdefault(row, f"{(column.origin or column).name} {lack}")
        return [Skipped(*self.table.place(row), reasons[row], "") for row in rows.tolist()]

    def dataset(self) -> Dataset:
        rows = np.flatnonzero(self.complete)
        if not len(rows):
            first = self.left_out(1)[0]
            raise MicrodeltaError(
                f"No row of {self.table.title} has every value: on line {first.line}, "
                f"{first.reason}. Choose other columns, or check --missing."
            )
        y, classes = self._labels(rows) if self.classify and self.targets else (None, self.known)
        notes = (*self.table.notes, *self.losses(), *self._thinned(), *self.notes)
        return Dataset(
            x=_numbers(self.inputs, rows),
            y=_numbers(self.targets, rows) if self.targets and not self.classify else y,
            inputs=tuple(column.name for column in self.inputs),
            targets=tuple(column.name for column in self.targets),
            labels=classes if self.classify else None,
            recording=self._recordings(rows),
            source=self.table.source[rows],
            missing=self.table.missing,
            notes=(*notes, *self._doubts(y, classes)),
            conventions=self.conventions,
        )

    def _labels(self, rows: Ints) -> tuple[Ints, tuple[Label, ...]]:
        return words.encode(self.targets[0], rows, self.known)

    def _thinned(self) -> list[str]:
        """Classes that lose far more of their rows than the others, and so would seem rare."""
        if self.complete.all() or not (self.classify and self.targets):
            return []
        rows = np.flatnonzero(self._usable(self.targets[0]))
        y, classes = self._labels(rows)
        total, lost = (
            np.bincount(each, minlength=len(classes)) for each in (y, y[~self.complete[rows]])
        )
        others = (lost.sum() - lost) / np.maximum(total.sum() - total, 1)
        uneven = np.flatnonzero((lost > 1) & (lost > total * (others + THINNED)))
        return [
            f'{lost[i]:,} of {total[i]:,} "{classes[i]}" rows are left out, as they lack a value. '
            "To keep them, leave its column out of --inputs."
            for i in uneven[:3]
        ]

    def _recordings(self, rows: Ints) -> Ints:
        if not self.split_at_gaps:
            return self.table.recording[rows]
        breaks = self.table.after_gap | clocks.gaps(self.table) | ~self.complete
        stretch = (self.table.recording + breaks.cumsum())[rows]
        return np.cumsum(np.diff(stretch, prepend=stretch[0]) > 0)

    def losses(self) -> list[str]:
        """The lines and rows that were not used, in short."""
        skipped = [line for line in self.table.skipped if line.reason != "empty"]
        losses = (
            ("Skipped", len(skipped), "line", skipped[:1]),
            ("Left out", int((~self.complete).sum()), "incomplete row", self.left_out(1)),
        )
        return [
            f"{verb} {count:,} {noun}{'s' * (count > 1)} ({first[0].file}, line {first[0].line}: "
            f"{first[0].reason}{'; `microdelta data` lists all' * (count > 1)})."
            for verb, count, noun, first in losses
            if count
        ]

    def _doubts(self, y: Ints | None, classes: tuple[Label, ...]) -> list[str]:
        if y is None:
            return []
        if self.known:
            new = classes[len(self.known) :]
            return [f"Labels that the model does not know: {listing(new)}."] if new else []
        single = [f'"{classes[i]}"' for i in np.flatnonzero(np.bincount(y) == 1)]
        if single and len(y) >= 5 * len(classes):
            return [f"Only one row has the label {listing(single)}. Is it misspelled?"]
        return []


def _numbers(columns: list[Column], rows: Ints) -> Floats:
    values = np.empty((len(rows), len(columns)))
    for start in range(0, len(rows), 8192):  # a stretch that stays in the cache
        some = rows[start : start + 8192]
        values[start : start + 8192] = np.transpose([column.numbers[some] for column in columns])
    return values
