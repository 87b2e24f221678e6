"""What a regression has learned to add to its network's outputs."""

import numpy as np
from numpy.typing import ArrayLike

from microdelta_firmware.model.rules import correcting as rule
from microdelta_firmware.model.rules.correcting import (
    FEATURE_LIMIT,
    FINE_LIMIT,
    FULL_GAIN,
    GAIN_BITS,
    SHARE_BITS,
    WHOLE,
    Correction,
)
from microdelta_firmware.model.scaling import Ints
from microdelta_firmware.reference.forward import clip, rescale
from microdelta_firmware.reference.memory import Memory


def times(value: ArrayLike, share: ArrayLike) -> Ints:
    """value * share / 2^12, to the nearest."""
    result: Ints = (np.multiply(value, share, dtype=np.int64) + WHOLE // 2) >> SHARE_BITS
    return result


def gained(value: ArrayLike, gain: Ints) -> Ints:
    return times(value, np.minimum(gain, FULL_GAIN) >> (GAIN_BITS - SHARE_BITS))


def bounded(value: ArrayLike) -> Ints:
    return clip(np.asarray(value, np.int64), -FINE_LIMIT, FINE_LIMIT)


class CorrectionReference:
    """`inputs` is each layer's input: a row, or a batch of them."""

    def __init__(self, memory: Memory, correction: Correction) -> None:
        self._memory, self._arrays = memory, memory.arrays
        self._sources = list(zip(rule.sources(memory.network), correction.shifts, strict=True))
        self._shift = rule.fine_shift(memory.network)

    def features(self, inputs: list[Ints]) -> Ints:
        parts = [rescale(inputs[i], by, -FEATURE_LIMIT, FEATURE_LIMIT) for i, by in self._sources]
        return np.concatenate(parts, axis=-1)

    def apart(self, features: Ints) -> Ints:
        result: Ints = features - (self._arrays["mean"] >> SHARE_BITS)
        return result

    def line(self, apart: Ints) -> Ints:
        limit = rule.TERMS_LIMIT // apart.shape[-1]
        sums = [clip(times(row, apart), -limit, limit).sum(-1) for row in self._arrays["slopes"]]
        return bounded(self._arrays["level"] + np.stack(sums, axis=-1))

    def distance(self, features: Ints) -> Ints:
        """From the last lesson's inputs."""
        previous = self._arrays["previous"]
        result: Ints = np.abs(features[..., : len(previous)] - previous).sum(-1, keepdims=True)
        return result

    def echoed(self, features: Ints) -> Ints:
        near = self.distance(features) >> rule.NEAR_BITS <= self._memory.count["usual"]
        result: Ints = near * gained(self._arrays["offset"], self._arrays["echo"])
        return result

    def total(self, echoed: Ints, line: Ints) -> Ints:
        """In fine counts."""
        arrays = self._arrays
        return bounded(arrays["base"] + echoed + gained(line, arrays["trust"]))

    def amount(self, inputs: list[Ints]) -> Ints | int:
        """In counts of the outputs."""
        if not self._memory.count["scored"]:
            return 0
        features = self.features(inputs)
        return self.to_counts(self.total(self.echoed(features), self.line(self.apart(features))))

    def to_fine(self, counts: Ints) -> Ints:
        return rescale(counts, self._shift, -FINE_LIMIT, FINE_LIMIT)

    def to_counts(self, fine: Ints) -> Ints:
        if self._shift < 0:
            return (fine + (1 << (-self._shift - 1))) >> -self._shift
        limit = rule.TERMS_LIMIT >> self._shift
        return clip(fine, -limit, limit - 1) << self._shift
