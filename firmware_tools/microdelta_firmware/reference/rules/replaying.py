"""The default rule for classes: which rows to go over, and for how long."""

import numpy as np

from microdelta_firmware.model.rules import pacing
from microdelta_firmware.model.rules import replaying as rule
from microdelta_firmware.model.rules.backprop import RANDOM_BITS
from microdelta_firmware.model.rules.normalised import LayerStep
from microdelta_firmware.model.scaling import Ints
from microdelta_firmware.reference.heads.base import HeadReference, Wanted
from microdelta_firmware.reference.rules.centring import Centring
from microdelta_firmware.reference.rules.gradient import GradientReference
from microdelta_firmware.reference.rules.normalised import Direction
from microdelta_firmware.reference.rules.pacing import Pacer
from microdelta_firmware.reference.sliding import slide


class ReplayingReference(GradientReference):
    def __init__(self, head: HeadReference) -> None:
        super().__init__(head)
        constants, arrays = self.network.rule, self.memory.arrays
        assert isinstance(constants, rule.Replaying)
        self._ring, self._examples = constants.ring, constants.examples
        self._margin, self._known = constants.margin, constants.known
        self._rows = arrays["rows"][:, : len(self.network.inputs)]
        self._labels, self._taught = arrays["labels"], arrays["taught"]
        self._centring = Centring(self.memory, constants.gradient.normalised)
        self._pacer = Pacer(constants.pacing, self.count)

    def learn(self, x: Ints, wanted: Wanted) -> None:
        label, count = int(self.begin(wanted)), self.count
        inputs, total = self.memory.forward(x, self.head.outputs)
        ahead, lead = _standing(total, label)
        self._pacer.score(ahead > 0)
        count["run"] = min(count["run"] + 1, rule.LONG_RUN) if label == count["label"] else 1
        count["label"] = label
        if count["run"] <= rule.RUN_ROWS:
            slide(self.memory, x)
        if label < self._known and self._is_saturated(x):
            return
        if ahead:
            surprise = ahead > 1 or lead < -2 * self._margin
            self._pacer.mistake(surprise, self._doubt(x, label, surprise))
        else:
            self._pacer.right_answer()
        self._remember(inputs, label)
        new_class = self._keep_example(x, label)
        pace = rule.NEW_CLASS_PACE if new_class else self._pacer.pace()
        if not pace:
            return
        work = rule.CLEAR_WORK
        if lead < self._margin >> (new_class * rule.NEW_MARGIN_BITS):
            self.update(x, label, pace, waking=ahead > 0)
            work = rule.MISTAKE_WORK if ahead else rule.CLOSE_WORK
        count["owed"] = (
            rule.MOST_WORK if new_class else min(count["owed"] + work * pace, rule.MOST_OWED)
        )
        crowded = new_class or count["run"] == rule.LONG_RUN
        kept_share = rule.KEPT_SHARE * (count["score"] >= rule.CAUGHT_UP)
        self._go_over(rule.ALL_KEPT if crowded else kept_share, pace)

    def direction(self, index: int, step: LayerStep, x: Ints) -> Direction:
        return self._centring.direction(index, step, x)

    def _is_saturated(self, x: Ints) -> bool:
        inputs = self.network.inputs
        saturated = int(np.count_nonzero((x == inputs.low) | (x == inputs.high)))
        return saturated >= max(len(x) // 2 + 1, rule.LEAST_SATURATED)

    def _doubt(self, x: Ints, label: int, surprise: bool) -> int:
        """What a mistake adds to the doubt. Within a run, the nearest row would prove nothing."""
        run, recent = self.count["run"], self.count["recent"]
        if run > 1:
            return -pacing.INSISTED * (surprise and run >= pacing.INSISTING_RUN)
        alike = self._labels[:recent] == label
        distances = np.abs(x - self._rows[:recent]).sum(axis=1)
        if np.any(distances[~alike] <= pacing.same_distance(self.network.inputs)):
            return pacing.CONTRADICTED
        if not alike.any():
            return 0
        chance = (int(alike.sum()) << pacing.HALVING_BITS) // recent
        earned = int(alike[distances.argmin()]) * pacing.HALVING - chance
        return pacing.UNCONFIRMED - ((earned * pacing.CONFIRMED) >> pacing.HALVING_BITS)

    def _remember(self, inputs: list[Ints], label: int) -> None:
        count = self.count
        if count["run"] <= rule.RUN_ROWS:
            self._centring.follow(inputs)
            if self._ring:
                count["newest"] = (count["newest"] + 1) % self._ring
                count["recent"] = min(count["recent"] + 1, self._ring)
        if self._ring:
            self._rows[count["newest"]], self._labels[count["newest"]] = inputs[0], label

    def _keep_example(self, x: Ints, label: int) -> bool:
        """True for the first examples of a class that was not trained."""
        spare = label - self._known
        if spare < 0 or self._taught[spare] == rule.LONG_RUN:
            return False
        if self._taught[spare] < self._examples:
            row = self._ring + self.count["kept"]
            self._rows[row], self._labels[row] = x, label
            self.count["kept"] += 1
        self._taught[spare] += 1
        return True

    def _go_over(self, kept_share: int, pace: int) -> None:
        """Look at old rows while work is owed, and step on those that are not clearly right."""
        count = self.count
        until = max(count["owed"] - rule.MOST_WORK, 0)
        while count["recent"] and count["owed"] > until:
            row = self._draw(kept_share)
            x, label = self._rows[row].astype(np.int64), int(self._labels[row])
            count["owed"] -= rule.LOOK_WORK
            if _standing(self.head.scores(x), label)[1] < self._margin:
                self.update(x, label, pace)
                count["owed"] -= rule.UPDATE_WORK

    def _draw(self, kept_share: int) -> int:
        """Any kept row, or the ring's next, going back in time."""
        count = self.count
        if count["kept"] and self.random() >> (RANDOM_BITS - rule.SHARE_BITS) < kept_share:
            draw = self.random() >> (RANDOM_BITS - rule.DRAW_BITS)
            return self._ring + ((draw * count["kept"]) >> rule.DRAW_BITS)
        count["replayed"] = (count["replayed"] or count["recent"]) - 1
        return count["replayed"]


def _standing(total: Ints, label: int) -> tuple[int, int]:
    """How many classes beat this one (the first of equals wins), and its lead over the others."""
    own = int(total[label])
    ahead = int(np.count_nonzero(total + (np.arange(len(total)) < label) > own))
    return ahead, int((own - np.delete(total, label)).min(initial=rule.MARGIN_LIMIT))
