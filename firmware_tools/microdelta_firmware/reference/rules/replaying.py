"""The default rule for classes: how large a step to take, and on which rows."""

from collections.abc import Iterator

import numpy as np

from microdelta_firmware.model.rules import replaying as rule
from microdelta_firmware.model.rules.backprop import RANDOM_BITS
from microdelta_firmware.model.rules.normalised import FULL_PACE
from microdelta_firmware.model.scaling import Ints
from microdelta_firmware.model.tables import ONE, ONE_BITS
from microdelta_firmware.reference.heads.base import HeadReference, Wanted
from microdelta_firmware.reference.rules.gradient import GradientReference


class ReplayingReference(GradientReference):
    def __init__(self, head: HeadReference) -> None:
        super().__init__(head)
        constants, arrays = self.network.rule, self.memory.arrays
        assert isinstance(constants, rule.Replaying)
        self._ring, self._examples = constants.ring, constants.examples
        self._rows = arrays["rows"][:, : len(self.network.inputs)]
        self._labels, self._taught = arrays["labels"], arrays["taught"]

    def learn(self, x: Ints, wanted: Wanted) -> None:
        label = int(self.begin(wanted))
        wrong, repeated = self._is_wrong(x, label), self._repeats(x)
        pace = self._pace(wrong)
        if repeated or self._is_saturated(x):
            pace >>= rule.SUSPECT_BITS
        long_run = self._remember(x, label, repeated)
        new_class = self._keep_example(x, label)
        if long_run and not (wrong or new_class):
            return
        crowded = long_run or new_class
        for row in self._draw(crowded):
            self.update(self._rows[row].astype(np.int64), int(self._labels[row]), pace)
        if not crowded or self._is_wrong(x, label):
            self.update(x, label, pace, waking=wrong and pace >= rule.RESTING_PACE)

    def _is_wrong(self, x: Ints, label: int) -> bool:
        return int(self.head.predict(x)) != label

    def _pace(self, wrong: bool) -> int:
        """Hurry while mistakes are on the rise, which is what drift looks like.

        Mistakes that last are noise, and nearly as many as guessing makes are a fault.
        """
        count = self.count
        count["fast"] += (wrong * ONE - count["fast"]) >> rule.FAST_BITS
        count["slow"] += (wrong * ONE - count["slow"]) >> rule.SLOW_BITS
        if count["slow"] * count["classes"] > rule.DOUBT * (count["classes"] - 1):
            return rule.DOUBTING_PACE
        rise = max(count["fast"] - count["slow"], 0)
        return min(rule.RESTING_PACE + (rise * rule.PACE_PER_MISS >> ONE_BITS), FULL_PACE)

    def _is_saturated(self, x: Ints) -> bool:
        inputs = self.network.inputs
        return 2 * int(np.count_nonzero((x == inputs.low) | (x == inputs.high))) > len(x)

    def _repeats(self, x: Ints) -> bool:
        if not self.count["recent"]:
            return False
        distance = int(np.abs(x - self._rows[self.count["newest"]]).sum())
        return distance <= rule.same_distance(self.network.inputs)

    def _remember(self, x: Ints, label: int, repeated: bool) -> bool:
        """Put the sample in the ring. True if it is part of a long run of equal labels."""
        count = self.count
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
        spare = label - self.network.head.outputs
        if spare < 0 or self._taught[spare] == rule.LONG_RUN:
            return False
        if self._taught[spare] < self._examples:
            row = self._ring + self.count["kept"]
            self._rows[row], self._labels[row] = x, label
            self.count["kept"] += 1
        self._taught[spare] += 1
        return True

    def _draw(self, crowded: bool) -> Iterator[int]:
        count = self.count
        for _ in range(rule.CROWDED_REPLAYS if crowded else rule.KEPT_REPLAYS):
            if count["kept"]:
                yield self._ring + self._below(count["kept"])
        for _ in range(0 if crowded else rule.RECENT_REPLAYS):
            if count["recent"] > 1:
                row = self._below(count["recent"] - 1)
                yield row + (row >= count["newest"])  # any but the new sample itself

    def _below(self, size: int) -> int:
        return ((self.random() >> (RANDOM_BITS - rule.DRAW_BITS)) * size) >> rule.DRAW_BITS
