"""The direction of a classifier's step, and the running means that it is measured from."""

import numpy as np

from microdelta_firmware.model.rules import centring as rule
from microdelta_firmware.model.rules.centring import FINE_BITS, FINE_HALF, RATE_BITS, RATE_HALF
from microdelta_firmware.model.rules.normalised import (
    BIAS_GAIN_LIMIT,
    LayerStep,
    Normalised,
    bias_fraction,
)
from microdelta_firmware.model.scaling import Ints
from microdelta_firmware.reference.forward import clip
from microdelta_firmware.reference.memory import Memory
from microdelta_firmware.reference.rules.normalised import Direction


class Centring:
    def __init__(self, memory: Memory, normalised: Normalised) -> None:
        network = memory.network
        self._layers, self._count = network.layers, memory.count
        self._steps = dict(zip(network.learners, normalised.layers, strict=True))
        self._first = network.learners[0]
        self._axis = memory.arrays["axis"][: network.layers[self._first].inputs]
        self._means = {i: memory.arrays[f"mean{i}"][: self._layers[i].inputs] for i in self._steps}

    def follow(self, inputs: list[Ints]) -> None:
        """Move the means and the axis towards a sample, of which these are each layer's inputs."""
        for index, mean in self._means.items():
            mean += (self._apart(index, inputs[index]) * rule.MEAN_RATE + RATE_HALF) >> RATE_BITS
        apart = self._apart(self._first, inputs[self._first])
        turned = -apart if self._along(apart) < 0 else apart
        self._axis += ((turned - self._axis) * rule.AXIS_RATE + RATE_HALF) >> RATE_BITS
        length = int((np.square(self._axis, dtype=np.int64) >> rule.LENGTH_BITS).sum())
        self._count["length"] = (
            length + (length >> rule.LENGTH_BITS) + rule.INPUT_LENGTH * len(apart)
        )

    def direction(self, index: int, step: LayerStep, x: Ints) -> Direction:
        apart = self._apart(index, x)
        if index == self._first:
            apart -= (self._part(apart) * self._axis.astype(np.int64)) >> rule.PART_BITS
        whole = (apart + FINE_HALF) >> FINE_BITS
        u = clip(whole, -rule.U_LIMIT, rule.U_LIMIT)
        layer = self._layers[index]
        shift = FINE_BITS + layer.dropped_bits - bias_fraction(layer) - step.coarse
        at_mean = int(u @ self._means[index])
        if shift < 0:
            reach = BIAS_GAIN_LIMIT >> -shift
            at_mean = min(max(at_mean, -reach), reach) << -shift
        at_mean = min(max(at_mean >> max(shift, 0), -BIAS_GAIN_LIMIT), BIAS_GAIN_LIMIT)
        # A sum moves by u @ whole. With u @ u for the energy, a clipped u would overshoot.
        return Direction(u, int(u @ whole), step.bias_gain - at_mean)

    def _apart(self, index: int, x: Ints) -> Ints:
        result: Ints = ((x << FINE_BITS) >> self._steps[index].coarse) - self._means[index]
        return result

    def _along(self, apart: Ints) -> int:
        return int((apart >> FINE_BITS) @ self._axis)

    def _part(self, apart: Ints) -> int:
        along, length = self._along(apart), self._count["length"]
        # `length` is half of what `along` would be for the axis itself.
        size = min(abs(along) >> rule.PART_LIMIT_BITS, 2 * length - 1)
        part = (size << (rule.PART_BITS + rule.PART_LIMIT_BITS - 1)) // length
        return -part if along < 0 else part
