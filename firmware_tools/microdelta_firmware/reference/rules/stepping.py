"""The default rule for quantities whose layers learn."""

import numpy as np

from microdelta_firmware.model.rules import stepping as rule
from microdelta_firmware.model.rules.correcting import SHARE_BITS, WHOLE
from microdelta_firmware.model.rules.normalised import PACE_BITS
from microdelta_firmware.model.scaling import Ints
from microdelta_firmware.model.sliding import ANSWER_BITS
from microdelta_firmware.reference.heads.base import HeadReference, Wanted
from microdelta_firmware.reference.heads.quantities import QuantitiesReference
from microdelta_firmware.reference.rules.correcting import Corrector
from microdelta_firmware.reference.rules.gradient import GradientReference
from microdelta_firmware.reference.sliding import slide


class SteppingReference(GradientReference):
    head: QuantitiesReference

    def __init__(self, head: HeadReference) -> None:
        super().__init__(head)
        assert self.head.correction is not None
        self._corrector, self._correction = Corrector(head), self.head.correction

    def learn(self, x: Ints, wanted: Wanted) -> None:
        count, targets, last = self.count, np.asarray(self.begin(wanted)), self.head.last
        if abs(targets[0] - count["answer"]) > (last.high - last.low) >> ANSWER_BITS:
            slide(self.memory, x)
        count["answer"], lesson = int(targets[0]), self._corrector.learn(x, targets)
        trusted = bool(np.any(self.memory.arrays["trust"] >= rule.TRUSTED))
        pace = max(count["youth"] >> rule.YOUTH_BITS, trusted * rule.TRUSTED_PACE)
        credit = min(count["credit"] + ((lesson.stride * pace + WHOLE - 1) >> SHARE_BITS), WHOLE)
        count["credit"] = credit if credit < rule.LEAST_CREDIT else 0
        if credit >= rule.LEAST_CREDIT:
            count["youth"] = max(count["youth"] - credit, 0)
            aims = self.head.in_range(lesson.y + self._correction.to_counts(lesson.missed))
            self.update(x, aims, credit >> (SHARE_BITS - PACE_BITS))

    def step(self, x: Ints, wanted: Wanted, rate: int) -> None:
        super().step(x, self._uncorrected(x, wanted), rate)

    def gather(self, x: Ints, wanted: Wanted, rate: int) -> None:
        super().gather(x, self._uncorrected(x, wanted), rate)

    def _uncorrected(self, x: Ints, wanted: Wanted) -> Ints:
        """What the network itself should give. The handbook's rules leave the correction alone."""
        inputs, _ = self.memory.forward(x, self.head.outputs)
        return self.head.in_range(np.asarray(wanted - self._correction.amount(inputs)))
