"""What a network is trained to put out, and all in training that depends on it."""

from abc import ABC, abstractmethod
from collections.abc import Callable

import numpy as np

from microdelta.data import Dataset
from microdelta.training.activations import Array, activate
from microdelta.training.columns import Columns
from microdelta.training.floats import FloatLayer, FloatNetwork, forward, random_layers
from microdelta.training.options import Options
from microdelta.training.patterns import Patterns
from microdelta.training.runs import Run
from microdelta.training.stretches import Mask
from microdelta_firmware.model.scaling import Ints

LINEAR_ROWS = 50_000  # at most, that a linear model is fitted to

Lessons = Callable[[Ints], Dataset]  # what to train on, for some of a dataset's rows


class Aim(ABC):
    """Classes or quantities. `aims.aim_of` gives a dataset's."""

    # Whether rows that are too few to hold any out are still tried against a line.
    tries_line_on_few_rows = False

    def untrained(
        self, dataset: Dataset, options: Options, rng: np.random.Generator
    ) -> FloatNetwork:
        hidden, last = options.hidden_units, self.last_activation(options)
        shape = [len(dataset.inputs), *hidden, len(dataset.labels or dataset.targets)]
        layers = random_layers(shape, [*[options.unit_activation] * len(hidden), last], rng)
        # No gradient reaches the weights of a constant column, so they must start at 0.
        layers[0].weights[:, np.ptp(dataset.x, axis=0) == 0] = 0
        inputs, targets = self.measure(dataset, last)
        return FloatNetwork(inputs, layers, targets)

    def network_error(self, run: Run, patterns: Patterns) -> float:
        """The mean squared error of the run's network."""
        return _error(outputs(run, patterns), patterns)

    def line_error(self, linear: FloatLayer, patterns: Patterns) -> float:
        return _error(self.line_outputs(linear, patterns), patterns)

    def has_variants(self, lessons: Lessons, rows: Ints) -> bool:
        """Whether made-up variants of the rows ask for bends that held-out rows do not show."""
        return False

    def lighter_under(self, light: Run, usual: Run, held: Patterns) -> float:
        """A lighter decay is taken if its held-out error is under this share of the usual one's."""
        return 0.9

    def is_acceptable(self, stiff: Run, usual: Run, training: Patterns, held: Patterns) -> bool:
        """Whether a strongly decayed network may stand in for the usual one at all."""
        return True

    def refined(self, run: Run, training: Patterns, rng: np.random.Generator) -> Run | None:
        """The run after some further training of this aim's own, if there is any to try."""
        return None

    @abstractmethod
    def hold(self, dataset: Dataset) -> tuple[Mask, str]:
        """The rows to hold out, and which they are in words."""

    @abstractmethod
    def last_activation(self, options: Options) -> str: ...

    @abstractmethod
    def measure(self, dataset: Dataset, last: str) -> tuple[Columns, Columns | None]:
        """The maps for inputs and targets, when the last layer's activation is `last`."""

    @abstractmethod
    def patterns(self, floats: FloatNetwork, dataset: Dataset) -> Patterns:
        """The dataset as that network sees it."""

    @abstractmethod
    def trivial(self, patterns: Patterns) -> FloatLayer:
        """The best layer that ignores its inputs."""

    @abstractmethod
    def linear(self, patterns: Patterns) -> FloatLayer:
        """The linear model, which a network has to beat."""

    @abstractmethod
    def line_outputs(self, linear: FloatLayer, patterns: Patterns) -> Array:
        """What a network would put out, if it equalled the linear model."""

    @abstractmethod
    def prefers_line(
        self, run: Run, stiff: bool, linear: FloatLayer, training: Patterns, held: Patterns
    ) -> bool:
        """The choice where the best run, which may be the `stiff` one, is not clearly ahead."""

    @abstractmethod
    def falls_behind(self, run: Run, stiff: bool, linear: FloatLayer, later: Patterns) -> bool:
        """Whether the line is the safer one, on rows far from the network's training."""


def outputs(run: Run, patterns: Patterns) -> Array:
    layers, clip = run.floats.layers, run.floats.inputs.clip
    return activate(layers[-1].activation, forward(layers, patterns.x.clip(-clip, clip))[1])


def luck(rows: int) -> float:
    """A ratio of mean squared errors that so few rows can show by chance."""
    return float(np.exp(-3 / np.sqrt(rows)))


def _error(found: Array, patterns: Patterns) -> float:
    return float(np.mean(np.square(found - patterns.wanted) * patterns.row_weights[:, None]))
