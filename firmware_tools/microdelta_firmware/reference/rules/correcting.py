"""How a lesson changes a regression's correction."""

from typing import NamedTuple

import numpy as np

from microdelta_firmware.errors import MicrodeltaError
from microdelta_firmware.model.rules import correcting as rule
from microdelta_firmware.model.rules.correcting import SHARE_BITS, WHOLE
from microdelta_firmware.model.rules.pacing import SCORED_LESSONS
from microdelta_firmware.model.scaling import Ints
from microdelta_firmware.reference.correction import bounded, gained, times
from microdelta_firmware.reference.forward import activate, clip
from microdelta_firmware.reference.heads.base import HeadReference, Wanted
from microdelta_firmware.reference.heads.quantities import QuantitiesReference
from microdelta_firmware.reference.rules.base import RuleReference
from microdelta_firmware.reference.rules.pacing import scoring_rate
from udelta.rates import NO_PLAIN_RULES


class Lesson(NamedTuple):
    stride: int  # Q12
    y: Ints  # the network's own outputs
    missed: Ints  # what it missed, in fine counts, without `base`; 0 where that was wild


class Corrector:
    def __init__(self, head: HeadReference) -> None:
        assert isinstance(head, QuantitiesReference)
        assert head.correction is not None
        self._head, self._correction = head, head.correction
        self._network, self._arrays = head.memory.network, head.memory.arrays

    def learn(self, x: Ints, wanted: Ints) -> Lesson:
        correction, arrays, memory = self._correction, self._arrays, self._head.memory
        inputs, total = memory.forward(x, self._head.outputs)
        y, features = activate(self._head.last, total), correction.features(inputs)
        apart, echoed = correction.apart(features), correction.echoed(features)
        stride = self._stride(features)
        line, rate = correction.line(apart), scoring_rate(memory.count)
        errors = bounded(correction.to_fine(wanted - y) - correction.total(echoed, line))
        pace = max(min(stride * rule.LINE_STRIDES, WHOLE) ** 2 >> SHARE_BITS, rule.LEAST_PACE)
        settled = memory.count["scored"] == SCORED_LESSONS
        moved = int(times(pace, rule.MEAN_RATE)) if settled else rate
        energy = rule.slope_energy(self._network) + int(np.square(apart >> rule.ENERGY_SHIFT).sum())
        # The first lesson has no mean to be apart from.
        steepness = (rule.SLOPE_RATE << SHARE_BITS) // energy + 1 if rate < WHOLE else 0
        arrays["mean"] += moved * apart
        arrays["level"] = bounded(arrays["level"] + times(line - arrays["level"], moved))
        missed = np.zeros_like(errors)
        for row, error in enumerate(errors.tolist()):
            believed = self._believed(row, error, min(rate, WHOLE // 2))
            if believed is not None:
                missed[row], step = self._follow(
                    row, believed, int(echoed[row]), int(line[row]), pace
                )
                change = times(times(step, steepness), apart)
                limit = rule.SLOPE_LIMIT
                arrays["slopes"][row] = clip(arrays["slopes"][row] + change, -limit, limit)
        return Lesson(stride, y, missed)

    def _stride(self, features: Ints) -> int:
        count, inputs = self._head.memory.count, len(self._network.inputs)
        whole = rule.STRIDE * inputs
        distance = min(int(self._correction.distance(features)[0]), whole)
        count["usual"] += (distance - count["usual"]) >> rule.USUAL_BITS
        self._arrays["previous"] = features[:inputs]
        return min((distance << SHARE_BITS) // whole + rule.LEAST_STRIDE, WHOLE)

    def _believed(self, row: int, error: int, rate: int) -> int | None:
        """The error, clipped; None if it is absurd and alone, or has gone to `base`."""
        arrays = self._arrays
        spread, run, last = (int(arrays[name][row]) for name in ("score", "wild", "last"))
        limit = (spread * rule.CLIP_HALVES) >> 1
        clipped = min(max(error, -limit), limit)
        moved = spread + times(abs(clipped) - spread, rate)
        arrays["score"][row] = clip(moved, rule.least_spread(self._network), rule.SPREAD_LIMIT)
        arrays["last"][row], steady = error, abs(error - last) <= abs(last) >> 1
        if run < 0:
            arrays["wild"][row] = run + 1
            arrays["base"][row] = bounded(
                int(arrays["base"][row]) + (clipped >> rule.SETTLING_BITS)
            )
            return None
        # An error that has crept up is no step.
        if (2 + 2 * (run > 0)) * abs(error) <= spread * rule.WILD_HALVES or (steady and not run):
            arrays["wild"][row] = 0
            return clipped
        mean = bounded((error >> rule.WILD_RUN_BITS) + steady * int(arrays["wild_mean"][row]))
        arrays["wild_mean"][row], arrays["wild"][row] = mean, run * steady + 1
        if arrays["wild"][row] == rule.WILD_RUN:
            arrays["base"][row] = bounded(arrays["base"][row] + mean)
            arrays["wild"][row] = -rule.SETTLING
            return None
        return clipped if run or 2 * abs(error) <= spread * rule.ABSURD_HALVES else None

    def _follow(self, row: int, error: int, echoed: int, line: int, pace: int) -> tuple[int, int]:
        """Move all but the slopes. Gives what the network missed, and the slopes' step."""
        arrays = self._arrays
        spread, offset = int(arrays["score"][row]), int(arrays["offset"][row])
        unechoed = int(bounded(error + echoed))
        missed = int(bounded(unechoed + gained(line, arrays["trust"][row])))
        trust = times(_ratio(unechoed, line, spread, rule.TRUST_WEIGHT) * rule.TRUST_RATE, pace)
        echo = _ratio(error, offset, spread, rule.ECHO_WEIGHT) * rule.ECHO_RATE
        arrays["trust"][row] = clip(arrays["trust"][row] + trust, 0, rule.MOST_TRUST)
        arrays["echo"][row] = clip(arrays["echo"][row] + echo, 0, rule.FULL_GAIN)
        arrays["offset"][row] = offset + times(unechoed - offset, rule.OFFSET_RATE)
        change = times(times(missed - line, pace), rule.LEVEL_RATE)
        arrays["level"][row] = bounded(arrays["level"][row] + change)
        step = clip(times(missed - line - echoed, pace), -rule.STEP_LIMIT, rule.STEP_LIMIT)
        return missed, int(step) << rule.STEP_BITS


def _ratio(error: int, part: int, spread: int, weight: int) -> int:
    """error * part / (weight * spread^2 + part^2), Q12 and under 2."""
    shift = max((abs(error) | abs(part) | spread).bit_length() - rule.RATIO_BITS, 0)
    size, spread = abs(part) >> shift, spread >> shift
    whole = weight * spread * spread + size * size + 1
    ratio = (min((abs(error) >> shift) * size, 2 * whole - 1) << SHARE_BITS) // whole
    return -ratio if (error ^ part) < 0 else ratio


class CorrectingReference(RuleReference):
    def __init__(self, head: HeadReference) -> None:
        super().__init__(head)
        self._corrector = Corrector(head)

    def learn(self, x: Ints, wanted: Wanted) -> None:
        self._corrector.learn(x, np.asarray(self.begin(wanted)))

    def step(self, x: Ints, wanted: Wanted, rate: int) -> None:
        raise MicrodeltaError(NO_PLAIN_RULES)

    gather = step
