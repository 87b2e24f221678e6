"""Backpropagation through a whole network, and the steps that every gradient rule can take."""

from typing import NamedTuple

import numpy as np

from microdelta_firmware.model.rules.backprop import (
    RANDOM_INCREMENT,
    RANDOM_MASK,
    RANDOM_MULTIPLIER,
)
from microdelta_firmware.model.rules.gradient import GradientRule
from microdelta_firmware.model.rules.handbook import CHANGE_LIMIT
from microdelta_firmware.model.rules.losses import Loss
from microdelta_firmware.model.rules.normalised import (
    FULL_PACE,
    SLIGHT_INPUTS,
    LayerStep,
    bias_fraction,
    factor_range,
    most_gain,
)
from microdelta_firmware.model.scaling import Ints
from microdelta_firmware.reference.forward import clip
from microdelta_firmware.reference.heads.base import HeadReference, Wanted
from microdelta_firmware.reference.rules import backprop, handbook, normalised
from microdelta_firmware.reference.rules.base import RuleReference
from microdelta_firmware.reference.rules.losses import output_error

Changes = dict[int, tuple[Ints, Ints]]  # for a layer's index: its weights' and its biases'


class LayerErrors(NamedTuple):
    number: int  # the layer's index
    x: Ints
    error: Ints  # of its rows in use


class GradientReference(RuleReference):
    def __init__(self, head: HeadReference) -> None:
        super().__init__(head)
        self.network = self.memory.network
        assert isinstance(self.network.rule, GradientRule)
        self._gradient = self.network.rule.gradient
        self._gathered: Changes = {}

    def update(self, x: Ints, wanted: Wanted, pace: int = FULL_PACE, waking: bool = False) -> None:
        """One normalised step."""
        random, rule = self.random(), self._gradient.normalised
        found = self._errors(rule.loss, x, wanted, waking)
        for step, (index, inputs, error) in zip(rule.layers, found, strict=True):
            layer = self.network.layers[index]
            if layer is not self.head.last and layer.inputs >= SLIGHT_INPUTS:
                error = normalised.without_slight(error)
            u, energy, bias_gain = self.direction(index, step, inputs)
            most = most_gain(self.network, layer, step)
            d = normalised.factors(most, step, energy, error, pace, random)
            d = clip(d, *factor_range(layer.weight_limit))
            weights, bias = (
                self.memory.weights[index][: len(d)],
                self.memory.biases[index][: len(d)],
            )
            weights[:] = clip(weights + d[:, None] * u, -layer.weight_limit, layer.weight_limit)
            fraction = bias_fraction(layer)
            change = (d * bias_gain + (1 << fraction) // 2) >> fraction
            bias[:] = clip(bias + change, -layer.bias_limit, layer.bias_limit)

    def direction(self, index: int, step: LayerStep, x: Ints) -> normalised.Direction:
        return normalised.coarsened(step, x)

    def step(self, x: Ints, wanted: Wanted, rate: int) -> None:
        self._move(self._changes(x, wanted, rate))

    def gather(self, x: Ints, wanted: Wanted, rate: int) -> None:
        for index, (weights, bias) in self._changes(x, wanted, rate).items():
            old_weights, old_bias = self._gathered.get(index, (0, 0))
            self._gathered[index] = (
                clip(old_weights + weights, -CHANGE_LIMIT, CHANGE_LIMIT),
                clip(old_bias + bias, -CHANGE_LIMIT, CHANGE_LIMIT),
            )

    def apply(self) -> None:
        if any(part.any() for change in self._gathered.values() for part in change):
            self._move(self._gathered)
        self._gathered = {}

    def random(self, multiplier: int = RANDOM_MULTIPLIER) -> int:
        self.count["random"] = (self.count["random"] * multiplier + RANDOM_INCREMENT) & RANDOM_MASK
        return self.count["random"]

    def _errors(self, loss: Loss, x: Ints, wanted: Wanted, waking: bool) -> list[LayerErrors]:
        """For each layer that learns, the first first."""
        layers = self.network.layers
        inputs, total = self.memory.forward(x, self.head.outputs)
        error = output_error(loss, self.head, total, wanted)
        found = [LayerErrors(len(layers) - 1, inputs[-1], error)]
        for shift in reversed(self._gradient.error_shifts):
            index, y, error = found[-1]
            weights = self.memory.weights[index][: len(error)]
            error = backprop.carry_back(layers[index], weights, error, shift)
            error = backprop.through_units(layers[index - 1], y, error, waking)
            found.append(LayerErrors(index - 1, inputs[index - 1], error))
        return found[::-1]

    def _changes(self, x: Ints, wanted: Wanted, rate: int) -> Changes:
        changes, rule = {}, self._gradient.handbook
        found = self._errors(rule.loss, x, self.begin(wanted), waking=False)
        for constants, (index, inputs, error) in zip(rule.layers, found, strict=True):
            error = np.pad(error, (0, self.network.layers[index].rows - len(error)))
            largest = self.network.largest_input(index)
            changes[index] = handbook.changes(constants, inputs, largest, error, rate or rule.rate)
        return changes

    def _move(self, changes: Changes) -> None:
        random = self.random(multiplier=1)
        weights, biases = self.memory.weights, self.memory.biases
        for index, (of_weights, of_bias) in changes.items():
            layer = self.network.layers[index]
            weights[index] = handbook.moved(weights[index], of_weights, layer.weight_limit, random)
            biases[index] = handbook.moved(biases[index], of_bias, layer.bias_limit, random)
