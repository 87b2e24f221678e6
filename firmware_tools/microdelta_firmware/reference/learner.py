"""A network with its state: the host's twin of a kernel and its memory."""

from collections.abc import Iterator

import numpy as np

from microdelta_firmware.errors import MicrodeltaError
from microdelta_firmware.model import learning as rule
from microdelta_firmware.model.learning import LayerStep, Learning
from microdelta_firmware.model.network import Network
from microdelta_firmware.model.scaling import Ints
from microdelta_firmware.model.state import COUNTERS, WEIGHT_OFFSET, initial_state, read_state
from microdelta_firmware.reference import errors, updates
from microdelta_firmware.reference.errors import Wanted
from microdelta_firmware.reference.forward import activate, clip, sums
from microdelta_firmware.reference.replay import Replay

Changes = dict[int, tuple[Ints, Ints]]  # for a layer's index: its weights' and its biases'


class Learner:
    """Inputs are scaled integers. `wanted` is a class's number, or a row of scaled outputs.

    The number `classes` itself takes the next spare output.
    """

    def __init__(self, network: Network, state: bytes | None = None) -> None:
        self.network = network
        self.weights = [layer.weights for layer in network.layers]
        self.biases = [layer.bias for layer in network.layers]
        self.rate = 0  # the plain rules' c in Q22; 0 stands for the model's own
        self._count = {"steps": 0, "classes": network.classes}
        self._gathered: Changes = {}
        if network.learning is None:
            return
        self._record = read_state(network, state or initial_state(network))
        self._count = {name: int(self._record[name][0]) for name in COUNTERS}
        self._replay = Replay(network, self._record, self._count)
        for index, layer in enumerate(network.layers):
            if layer.learns:
                stored = self._record[f"weights{index}"][:, : layer.inputs]
                self.weights[index] = stored.astype(np.int64) - WEIGHT_OFFSET
                self.biases[index] = self._record[f"bias{index}"].astype(np.int64)

    @property
    def classes(self) -> int:
        return self._count["classes"]

    @property
    def steps(self) -> int:
        return self._count["steps"]

    @property
    def state(self) -> bytes:
        if self.network.learning is None:
            return b""
        for name, value in self._count.items():
            self._record[name] = value
        for index, layer in enumerate(self.network.layers):
            if layer.learns:
                stored = self._record[f"weights{index}"]
                stored[:, : layer.inputs] = self.weights[index] + WEIGHT_OFFSET
                self._record[f"bias{index}"] = self.biases[index]
        return self._record.tobytes()

    def scores(self, x: Ints) -> Ints:
        """The last layer's sums, without the unused spare outputs. x is a row or a batch."""
        return self._forward(x)[1]

    def predict(self, x: Ints) -> Ints:
        """Class numbers, or a regression's scaled outputs. x is a row or a batch."""
        total = self.scores(x)
        return total.argmax(axis=-1) if self.classes else activate(self.network.layers[-1], total)

    def learn(self, x: Ints, wanted: Wanted) -> None:
        """The default rule."""
        wanted = self._begin(wanted)
        if isinstance(wanted, int):
            for lesson in self._replay.lessons(x, wanted, lambda: int(self.predict(x)) != wanted):
                self.update(*lesson)
        else:
            self.update(x, wanted)

    def update(
        self, x: Ints, wanted: Wanted, pace: int = rule.FULL_PACE, waking: bool = False
    ) -> None:
        """One normalised step, which the default rule is made of."""
        random = self._random()
        for index, step, inputs, error in self._errors(x, wanted, plain=False, waking=waking):
            layer = self.network.layers[index]
            if layer is not self.network.layers[-1] and layer.inputs >= rule.SLIGHT_INPUTS:
                error = errors.without_slight(error)
            d, u = updates.normalised(step, inputs, error, pace, random)
            d = clip(d, *rule.factor_range(layer.weight_limit))
            weights, bias = self.weights[index][: len(d)], self.biases[index][: len(d)]
            weights[:] = clip(weights + d[:, None] * u, -layer.weight_limit, layer.weight_limit)
            bias[:] = clip(bias + d * step.bias_gain, -layer.bias_limit, layer.bias_limit)

    def step(self, x: Ints, wanted: Wanted) -> None:
        """The incremental rule."""
        self._move(self._changes(x, wanted))

    def gather(self, x: Ints, wanted: Wanted) -> None:
        """The cumulative rule: as `step`, but the weights stay until `apply`."""
        limit = rule.CHANGE_LIMIT
        for index, (weights, bias) in self._changes(x, wanted).items():
            old = self._gathered.get(index, (0, 0))
            self._gathered[index] = (
                clip(old[0] + weights, -limit, limit),
                clip(old[1] + bias, -limit, limit),
            )

    def apply(self) -> None:
        if any(part.any() for change in self._gathered.values() for part in change):
            self._move(self._gathered)
        self._gathered = {}

    def _learning(self) -> Learning:
        if self.network.learning is None:
            raise MicrodeltaError("This model cannot learn. Train it again with --learn all.")
        return self.network.learning

    def _begin(self, wanted: Wanted) -> Wanted:
        """Count the call, and take a spare output if the class is new."""
        self._learning()
        if self.classes:
            wanted = int(wanted)
            if not 0 <= wanted < min(self.classes + 1, self.network.layers[-1].rows):
                raise MicrodeltaError(
                    "No spare output is left for a new class. "
                    "Train again with a larger --spare-classes."
                )
            self._count["classes"] = max(self.classes, wanted + 1)
        self._count["steps"] = min(self.steps + 1, rule.STEPS_LIMIT)
        return wanted

    def _random(self, multiplier: int = rule.RANDOM_MULTIPLIER) -> int:
        self._count["random"] = updates.next_random(self._count["random"], multiplier)
        return self._count["random"]

    def _forward(self, x: Ints) -> tuple[list[Ints], Ints]:
        """Each layer's input, and the last layer's sums."""
        inputs, dropped = [x], self.network.dropped_bits
        for index, layer in enumerate(self.network.layers[:-1]):
            total = sums(self.weights[index], self.biases[index], dropped, inputs[-1])
            inputs.append(activate(layer, total))
        rows = self.classes or None
        return inputs, sums(self.weights[-1][:rows], self.biases[-1][:rows], dropped, inputs[-1])

    def _errors(
        self, x: Ints, wanted: Wanted, *, plain: bool, waking: bool = False
    ) -> Iterator[tuple[int, LayerStep, Ints, Ints]]:
        """For each layer that learns, the last first: its index, constants, input and errors."""
        learning, layers = self._learning(), self.network.layers
        inputs, total = self._forward(x)
        error = errors.output_error(learning, layers[-1], total, wanted, plain)
        steps, index = list(learning.steps), len(layers) - 1
        while steps:
            step, own = steps.pop(), error
            if steps:  # through the weights as they are before this update
                weights = self.weights[index][: len(own)]
                dropped, shift = self.network.dropped_bits, steps[-1].error_shift
                error = errors.carry_back(layers[index], weights, dropped, own, shift)
                if layers[index - 1].activation == "relu":
                    error = errors.through_relu(layers[index - 1], inputs[index], error, waking)
                else:
                    error = errors.times_slope(layers[index - 1], inputs[index], error)
            yield index, step, inputs[index], own
            index -= 1

    def _changes(self, x: Ints, wanted: Wanted) -> Changes:
        changes, rate = {}, self.rate or self._learning().rate
        for index, step, inputs, error in self._errors(x, self._begin(wanted), plain=True):
            error = np.pad(error, (0, self.network.layers[index].rows - len(error)))
            low, high = self.network.input_range(index)
            changes[index] = updates.plain(step, inputs, max(high, -low), error, rate)
        return changes

    def _move(self, changes: Changes) -> None:
        random = self._random(multiplier=1)
        for index, (weights, bias) in changes.items():
            layer = self.network.layers[index]
            self.weights[index] = updates.moved(
                self.weights[index], weights, layer.weight_limit, random
            )
            self.biases[index] = updates.moved(self.biases[index], bias, layer.bias_limit, random)
