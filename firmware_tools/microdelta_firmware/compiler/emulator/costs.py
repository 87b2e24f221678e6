"""What a native kernel's operations cost, on dense random inputs."""

import functools
from array import array
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from microdelta_firmware.compiler.build import Kernel
from microdelta_firmware.compiler.emulator.runner import Runner
from microdelta_firmware.model.heads import Quantities
from microdelta_firmware.model.network import Network
from microdelta_firmware.model.rules.normalised import FULL_PACE
from microdelta_firmware.model.scaling import Scaling
from udelta import ops

_SAMPLES = 24
_WEIGHTS_IN_ALL_SAMPLES = 200_000  # a large network's cost varies little, and takes long to count
_WEIGHTS_FOR_A_VALUE = 40  # each value of a window costs about as much as so many weights


@dataclass(frozen=True)
class Costs:
    """Means, in the core's unit. None where there is no such operation."""

    network_cost: int | None = None  # scaled inputs to integer outputs
    predict_cost: int | None = None  # the whole kernel call on an array('f'), or on a full window
    push_cost: int | None = None  # adding one reading to a window
    learn_step_cost: int | None = None  # forward, and one update at the largest step
    learn_cost: int | None = None  # a whole default call, with its replay


def count_costs(network: Network, kernel: Kernel, state: bytes) -> Costs:
    return _Counter(network, kernel, state).count()


class _Counter:
    def __init__(self, network: Network, kernel: Kernel, state: bytes) -> None:
        self._network, self._state = network, state
        self._runner = Runner(kernel, state)
        self._random = np.random.default_rng(0)
        window = network.window
        # The longest whole recording that was trained on is half of what a board holds.
        self._held = window.length // (2 if window.whole else 1) if window else 0
        self._scaling = network.front.reading
        self._reading = self._draw(self._scaling)
        work = sum(layer.weights.size for layer in network.layers)
        work += _WEIGHTS_FOR_A_VALUE * self._held * len(self._scaling)
        self._samples = min(max(_WEIGHTS_IN_ALL_SAMPLES // max(work, 1), 2), _SAMPLES)

    def count(self) -> Costs:
        runner, window = self._runner, self._network.window
        for index in range(1, self._held + 1):
            runner.run(ops.PUSH + ops.ARGUMENT * index, self._draw(self._scaling))
        costs = {}
        if self._network.layers:
            costs["network_cost"] = self._mean(lambda _: runner.call("forward"))
        # A model that starts blank costs what it will once it is ready.
        while runner.run(ops.WAITING) > 0:
            self._reading = self._draw(self._scaling)
            self._learn(0)
        costs["predict_cost"] = self._mean(lambda _: self._predict())
        if self._network.learners:
            costs["learn_step_cost"] = self._mean(
                lambda label: (runner.call("forward"), runner.call("step", label, FULL_PACE))
            )
            runner.restart(self._state)
        if self._network.learns:
            costs["learn_cost"] = self._mean(self._learn, fewer=3)
        if window:
            costs["push_cost"] = self._mean(lambda _: runner.run(ops.PUSH, self._reading))
        return Costs(**costs)

    def _mean(self, operation: Callable[[int], object], fewer: int = 1) -> int:
        """Each call has a new input, and is given a class that the network does not predict."""
        runner, network, costs = self._runner, self._network, []
        for _ in range(max(self._samples // fewer, 2)):
            self._reading = self._draw(self._scaling)
            label = self._predict()
            if not isinstance(network.head, Quantities):
                label = (
                    label + int(self._random.integers(1, max(network.head.outputs, 2)))
                ) % network.head.outputs
            elif network.learns:
                runner.run(ops.TARGET, self._draw(network.head.scaling))
            costs.append(runner.machine.cost(functools.partial(operation, label)))
        return round(sum(costs) / len(costs))

    def _draw(self, scaling: Scaling) -> "array[float]":
        """Values over the middle half of the range, as most training rows are."""
        steps = self._random.uniform(-0.25, 0.25, len(scaling)) * (scaling.high - scaling.low)
        return array(
            "f", scaling.center + ((scaling.high + scaling.low) / 2 + steps) * scaling.step
        )

    def _read(self) -> None:
        if self._held:
            self._runner.run(ops.WINDOW + ops.ARGUMENT * self._held)
        else:
            self._runner.run(ops.READ, self._reading)

    def _predict(self) -> int:
        if not self._held:
            return self._runner.run(ops.PREDICT, self._reading)
        self._read()
        return self._runner.run(ops.INFER)

    def _learn(self, label: int) -> None:
        self._read()
        self._runner.run(ops.LEARN + ops.ARGUMENT * label)
