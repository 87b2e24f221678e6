"""What the default rule does with a labelled sample: how large a step, and on which rows."""

from collections.abc import Iterator

import numpy as np

from microdelta.reference.updates import next_random
from microdelta_firmware import learning as rule
from microdelta_firmware.learning import Learning
from microdelta_firmware.scaling import Ints
from microdelta_firmware.tables import ONE, ONE_BITS

Counters = dict[str, int]


def choose_pace(count: Counters, wrong: bool) -> int:
    """Hurry while mistakes are on the rise, which is what drift looks like.

    Mistakes that last are noise, and nearly as many as guessing makes are a fault.
    """
    count["fast"] += wrong * ONE - count["fast"] >> rule.FAST_BITS
    count["slow"] += wrong * ONE - count["slow"] >> rule.SLOW_BITS
    if count["slow"] * count["classes"] > rule.DOUBT * (count["classes"] - 1):
        return rule.DOUBTING_PACE
    rise = max(count["fast"] - count["slow"], 0)
    return min(rule.RESTING_PACE + (rise * rule.PACE_PER_MISS >> ONE_BITS), rule.FULL_PACE)


class Replay:
    """A ring of the newest samples, followed by rows that are kept for good."""

    def __init__(self, learning: Learning, classes: int, state: np.void, count: Counters) -> None:
        self._learning, self._trained, self._count = learning, classes, count
        self._rows = state["rows"][:, : learning.kept_rows.shape[1]]
        self._labels, self._taught = state["labels"], state["taught"]

    def add(self, x: Ints, label: int) -> bool:
        """Remember a sample. True if its class could crowd out the others."""
        count, ring = self._count, self._learning.ring
        count["run"] = min(count["run"] + 1, rule.LONG_RUN) if label == count["label"] else 1
        count["label"] = label
        if ring:
            if count["run"] <= rule.RUN_ROWS:
                count["newest"] = (count["newest"] + 1) % ring
                count["recent"] = min(count["recent"] + 1, ring)
            self._put(count["newest"], x, label)
        spare = label - self._trained
        if spare < 0 or self._taught[spare] == rule.LONG_RUN:
            return count["run"] == rule.LONG_RUN
        if self._taught[spare] < self._learning.examples:
            self._put(ring + count["kept"], x, label)
            count["kept"] += 1
        self._taught[spare] += 1
        return True

    def draw(self, only_kept: bool) -> Iterator[tuple[Ints, int]]:
        """The rows to go over before the new sample, each with its class."""
        count = self._count
        for turn in range(rule.KEPT_REPLAYS + rule.RECENT_REPLAYS):
            kept = only_kept or turn < rule.KEPT_REPLAYS
            first, size = (self._learning.ring, count["kept"]) if kept else (0, count["recent"])
            if size:
                count["random"] = next_random(count["random"])
                row = first + ((count["random"] >> 4) * size >> rule.RANDOM_BITS - 4)
                yield self._rows[row].astype(np.int64), int(self._labels[row])

    def _put(self, row: int, x: Ints, label: int) -> None:
        self._rows[row], self._labels[row] = x, label
