"""How well each class is found. Where one is rare, accuracy says little about that."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from microdelta.data import Label
from microdelta_firmware.model.scaling import Floats, Ints

UNEVEN = 3  # classes are uneven if one has more than this many times the rows of another
SHOWN = 12  # of the rarest classes, in a table
THRESHOLDS = (0.1, 0.2, 0.35, 0.5, 0.7, 0.9)

Table = tuple[tuple[str, ...], list[tuple[str, ...]]]  # header, rows


@dataclass(frozen=True)
class Tally:
    """For each class number: its rows, the rows predicted as it, and those that are both."""

    rows: tuple[int, ...]
    predicted: tuple[int, ...]
    right: tuple[int, ...]

    @classmethod
    def of(cls, found: Ints, wanted: Ints, classes: int) -> Self:
        numbers = wanted, found, wanted[found == wanted]
        return cls(*(tuple(np.bincount(each, minlength=classes).tolist()) for each in numbers))

    @property
    def present(self) -> list[int]:
        """The classes that have rows, rarest first."""
        return sorted(np.flatnonzero(self.rows).tolist(), key=self.rows.__getitem__)

    @property
    def is_uneven(self) -> bool:
        return max(self.rows) > UNEVEN * self.rows[self.present[0]]

    @property
    def balanced_accuracy(self) -> float:
        """The mean recall."""
        return float(np.mean([self.right[each] / self.rows[each] for each in self.present]))

    @property
    def beats_guessing(self) -> bool:
        """By a fifth of the way from a guess's mean recall to a perfect one."""
        guess = 1 / len(self.present)
        return self.balanced_accuracy > guess + (1 - guess) / 5

    def figures(self, labels: Sequence[Label]) -> dict[str, Any]:
        """A label with no rows has no recall, and one that is never predicted a precision of 0."""
        counts = list(zip(labels, self.rows, self.predicted, self.right, strict=False))
        return {
            "recall": {label: right / rows if rows else None for label, rows, _, right in counts},
            "precision": {label: right / max(said, 1) for label, _, said, right in counts},
            "balanced_accuracy": self.balanced_accuracy,
        }

    def headline(self, labels: Sequence[Label]) -> str:
        rarest = self.present[0]
        right, rows = self.right[rarest], self.rows[rarest]
        wrong = self.predicted[rarest] - right
        alarms = f"{wrong:,} false alarm{'s' * (wrong != 1)}"
        return f"Finds {right:,} of {rows:,} labelled {labels[rarest]}, with {alarms}"

    def table(self, labels: Sequence[Label]) -> Table:
        lines: list[tuple[str, ...]] = []
        for number in self.present[:SHOWN]:
            rows, said, right = self.rows[number], self.predicted[number], self.right[number]
            counts = (f"{count:,}" for count in (rows, rows - right, said - right))
            lines.append((str(labels[number]), _share(right, rows), _share(right, said), *counts))
        return ("label", "recall", "precision", "rows", "missed", "false alarms"), lines


def at_thresholds(probability: Floats, members: NDArray[np.bool_]) -> Table:
    """What an alarm on one class's probability (rows,) would do, at some thresholds."""
    lines: list[tuple[str, ...]] = []
    for threshold in THRESHOLDS:
        alarms = probability >= threshold
        right, rows, said = (int(each.sum()) for each in (alarms & members, members, alarms))
        shares = _share(right, rows), _share(right, said)
        lines.append((f"{threshold:.2f}", *shares, f"{rows - right:,}", f"{said - right:,}"))
    return ("at least", "recall", "precision", "missed", "false alarms"), lines


def _share(part: int, whole: int) -> str:
    return f"{part / whole:.1%}" if whole else "-"
