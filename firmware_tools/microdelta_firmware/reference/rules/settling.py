"""Learning what is normal from nothing, in one pass."""

import numpy as np

from microdelta_firmware.model.heads.one_class import (
    DISTANCE_LIMIT,
    LEAST_SQUARES,
    OCTAVE,
    STEADY_MARGIN,
)
from microdelta_firmware.model.rules import settling as rule
from microdelta_firmware.model.rules.absorbing import LONG_RUN
from microdelta_firmware.model.rules.settling import Settling
from microdelta_firmware.model.scaling import Ints
from microdelta_firmware.reference.heads.base import Wanted
from microdelta_firmware.reference.logarithms import exp2, log2
from microdelta_firmware.reference.rules.absorbing import AbsorbingReference


class SettlingReference(AbsorbingReference):
    def learn(self, x: Ints, wanted: Wanted) -> None:
        self.begin(wanted)
        count, row, run = self.count, self.head.row(x), self.count["run"]
        distances = self.head.distances(row)
        strangeness = int((distances - self.head.slack()).min(initial=DISTANCE_LIMIT))
        alarms = not count["waiting"] and strangeness > count["threshold"]
        in_run = self.note_run(alarms)
        if count["run"] == LONG_RUN:
            count["run"] = count["counted"] = 0
        if count["used"] and count["counted"] < rule.SETTLED:
            self._follow_deviations(row - self.head.centres[distances.argmin()])
            self._set_gains()
            quiet = not count["waiting"] and strangeness < count["typical"] - rule.QUIET
            # A run of strange lessons is a new state of the machine, not this one's tail.
            if count["steps"] > 1 << rule.BLOCK_BITS and not run and not quiet:
                self._follow_strangeness(max(strangeness, 0))
        self.absorb(row, distances, alarms, in_run)
        count["waiting"] = max(count["waiting"] - 1, 0)

    def _follow_deviations(self, differences: Ints) -> None:
        deviations, steps = self.memory.arrays["deviations"], self.count["steps"]
        seen = np.abs(differences) << rule.DEVIATION_BITS
        if steps > 1 << rule.BLOCK_BITS:
            usual = np.maximum(deviations, 1 << rule.LEAST_DEVIATION_BITS)
            seen = np.minimum(seen, usual << rule.OUTLIER_BITS)
        deviations[:] = _towards(deviations, seen, _pace(steps, rule.SLOWEST_BITS))

    def _set_gains(self) -> None:
        constants = self.memory.network.rule
        assert isinstance(constants, Settling)
        extent = np.ptp(self.head.centres[: self.count["used"]], axis=0).astype(np.int64)
        least = np.maximum(
            extent << (rule.DEVIATION_BITS - rule.EXTENT_BITS), 1 << rule.LEAST_DEVIATION_BITS
        )
        sizes = log2(np.maximum(self.memory.arrays["deviations"], least))
        reciprocal = (1 << rule.RECIPROCAL_BITS) // len(sizes)
        above = int(sizes.sum()) - len(sizes) * rule.LEAST_DEVIATION_BITS * OCTAVE
        mean = (above * reciprocal) >> rule.RECIPROCAL_BITS
        self.count["level"] = 2 * mean
        mean += rule.LEAST_DEVIATION_BITS * OCTAVE
        pooled = mean + ((sizes - mean) >> constants.pooling_bits)
        self.head.gains[:] = exp2(rule.GAIN_OCTAVES * OCTAVE - pooled)

    def _follow_strangeness(self, strangeness: int) -> None:
        count = self.count
        count["counted"] = counted = count["counted"] + 1
        pace = _pace(counted, rule.SLOWEST_BITS)
        count["mean"] = int(_towards(count["mean"], strangeness << rule.SLOWEST_BITS, pace))
        count["typical"] = typical = count["mean"] >> rule.SLOWEST_BITS
        count["peak"] = max(count["peak"], strangeness)
        blocks, rest = divmod(counted, 1 << rule.BLOCK_BITS)
        if not rest:
            before = count["tail"] if blocks > 1 else typical + rule.TAIL_CAP
            peak = min(count["peak"], before + rule.TAIL_CAP)
            count["tail"] = int(
                _towards(count["tail"], peak, _pace(blocks, rule.SLOWEST_TAIL_BITS))
            )
            count["peak"] = 0
        reach = max(count["tail"] - typical, 0)
        if self.head.constants.steady_bits:
            reach = (reach >> 1) + STEADY_MARGIN
        least = count["level"] + int(log2(self.head.outputs + LEAST_SQUARES))
        count["threshold"] = min(max(typical + reach, least), DISTANCE_LIMIT)


def _pace(seen: int, slowest: int) -> int:
    """The shift that makes a running mean close to the plain mean of all that it has seen."""
    return min(seen.bit_length() - 1, slowest)


def _towards(mean: Ints | int, value: Ints | int, bits: int) -> Ints | int:
    return mean + ((value - mean + ((1 << bits) >> 1)) >> bits)
