"""What the default rule does with a labelled sample: how large a step, and on which rows."""

from collections.abc import Callable, Iterator

import numpy as np

from microdelta_firmware.model import learning as rule
from microdelta_firmware.model.network import Network
from microdelta_firmware.model.scaling import Ints
from microdelta_firmware.model.tables import ONE, ONE_BITS
from microdelta_firmware.reference.updates import next_random


class Replay:
    """Its rows are a ring of the newest samples, followed by those that are kept for good."""

    def __init__(self, network: Network, state: np.void, count: dict[str, int]) -> None:
        assert network.learning is not None
        self._network, self._count = network, count
        self._ring, self._examples = network.learning.ring, network.learning.examples
        self._rows = state["rows"][:, : len(network.inputs)]
        self._labels, self._taught = state["labels"], state["taught"]

    def lessons(
        self, x: Ints, label: int, is_wrong: Callable[[], bool]
    ) -> Iterator[tuple[Ints, int, int, bool]]:
        """The steps to take for a new sample, each as (row, class, pace, waking)."""
        wrong, repeated = is_wrong(), self._repeats(x)
        pace = self._pace(wrong)
        if repeated or self._is_saturated(x):
            pace >>= rule.SUSPECT_BITS
        long_run = self._remember(x, label, repeated)
        new_class = self._keep_example(x, label)
        if long_run and not (wrong or new_class):
            return
        crowded = long_run or new_class
        for row in self._draw(crowded):
            yield self._rows[row].astype(np.int64), int(self._labels[row]), pace, False
        if not crowded or is_wrong():
            yield x, label, pace, wrong and pace >= rule.RESTING_PACE

    def _pace(self, wrong: bool) -> int:
        """Hurry while mistakes are on the rise, which is what drift looks like.

        Mistakes that last are noise, and nearly as many as guessing makes are a fault.
        """
        count = self._count
        count["fast"] += wrong * ONE - count["fast"] >> rule.FAST_BITS
        count["slow"] += wrong * ONE - count["slow"] >> rule.SLOW_BITS
        if count["slow"] * count["classes"] > rule.DOUBT * (count["classes"] - 1):
            return rule.DOUBTING_PACE
        rise = max(count["fast"] - count["slow"], 0)
        return min(rule.RESTING_PACE + (rise * rule.PACE_PER_MISS >> ONE_BITS), rule.FULL_PACE)

    def _is_saturated(self, x: Ints) -> bool:
        inputs = self._network.inputs
        return 2 * int(np.count_nonzero((x == inputs.low) | (x == inputs.high))) > len(x)

    def _repeats(self, x: Ints) -> bool:
        if not self._count["recent"]:
            return False
        distance = int(np.abs(x - self._rows[self._count["newest"]]).sum())
        return distance <= rule.same_distance(self._network.inputs)

    def _remember(self, x: Ints, label: int, repeated: bool) -> bool:
        """Put the sample in the ring. True if it is part of a long run of equal labels."""
        count = self._count
        count["run"] = min(count["run"] + 1, rule.LONG_RUN) if label == count["label"] else 1
        count["label"] = label
        if self._ring:
            if count["run"] <= rule.RUN_ROWS and not repeated:
                count["newest"] = (count["newest"] + 1) % self._ring
                count["recent"] = min(count["recent"] + 1, self._ring)
            self._rows[count["newest"]], self._labels[count["newest"]] = x, label
        return count["run"] == rule.LONG_RUN

    def _keep_example(self, x: Ints, label: int) -> bool:
        """True for the first examples of a class that was not trained."""
        spare = label - self._network.classes
        if spare < 0 or self._taught[spare] == rule.LONG_RUN:
            return False
        if self._taught[spare] < self._examples:
            row = self._ring + self._count["kept"]
            self._rows[row], self._labels[row] = x, label
            self._count["kept"] += 1
        self._taught[spare] += 1
        return True

    def _draw(self, crowded: bool) -> Iterator[int]:
        count = self._count
        for _ in range(rule.CROWDED_REPLAYS if crowded else rule.KEPT_REPLAYS):
            if count["kept"]:
                yield self._ring + self._below(count["kept"])
        for _ in range(0 if crowded else rule.RECENT_REPLAYS):
            if count["recent"] > 1:
                row = self._below(count["recent"] - 1)
                yield row + (row >= count["newest"])  # any but the new sample itself

    def _below(self, size: int) -> int:
        self._count["random"] = random = next_random(self._count["random"])
        return (random >> 4) * size >> rule.RANDOM_BITS - 4
