"""Training towards classes."""

import numpy as np

from microdelta.data import Dataset
from microdelta.training import adaptable
from microdelta.training.activations import Array, softmax
from microdelta.training.aim import LINEAR_ROWS, Aim, Lessons, outputs
from microdelta.training.classes import baselines, holding
from microdelta.training.columns import Columns
from microdelta.training.floats import FloatLayer, FloatNetwork, forward
from microdelta.training.options import Options
from microdelta.training.patterns import Patterns, class_codes
from microdelta.training.runs import Run
from microdelta.training.stretches import Mask
from microdelta_firmware.model.layer import HARD
from microdelta_firmware.model.scaling import Ints

SEPARATED = 0.95  # a line's accuracy above which classes leave little noise to overfit


class Classes(Aim):
    def hold(self, dataset: Dataset) -> tuple[Mask, str]:
        return holding.hold(dataset)

    def last_activation(self, options: Options) -> str:
        unit = options.unit_activation
        if options.is_single_unit:
            return unit
        if not options.handbook:
            return "softmax"
        # A ReLU output that falls under zero has no slope to climb back by.
        return "linear" if unit == "relu" else unit

    def measure(self, dataset: Dataset, last: str) -> tuple[Columns, None]:
        return Columns.measure(dataset.x, adaptable.INPUT_CLIP, dataset.inputs), None

    def patterns(self, floats: FloatNetwork, dataset: Dataset) -> Patterns:
        assert dataset.y is not None
        x, last = floats.inputs.standardize(dataset.x), floats.layers[-1].activation
        classes = floats.shape[-1]
        if last == "softmax":
            off = adaptable.LABEL_SMOOTHING / classes
            return Patterns(x, dataset.y, class_codes(classes, off, 1 - off * (classes - 1)))
        # Both hard forms switch at a net of 0, so LMS has to aim at either side of it.
        off = -1 if last in ("bipolar", *HARD) else 0
        return Patterns(x, dataset.y, class_codes(classes, off, 1))

    def trivial(self, patterns: Patterns) -> FloatLayer:
        return baselines.trivial(patterns)

    def linear(self, patterns: Patterns) -> FloatLayer:
        return baselines.logistic(patterns.sample(LINEAR_ROWS))

    def line_outputs(self, linear: FloatLayer, patterns: Patterns) -> Array:
        """With the label smoothing that a network is trained to."""
        assert patterns.codes is not None
        return softmax(forward([linear], patterns.x)[1]) @ patterns.codes

    def has_variants(self, lessons: Lessons, rows: Ints) -> bool:
        return len(lessons(rows[:1])) > 1

    def is_acceptable(self, stiff: Run, usual: Run, training: Patterns) -> bool:
        """It must not have given up a rare class."""
        return _named(stiff, training) >= _named(usual, training)

    def prefers_line(
        self, run: Run, stiff: bool, linear: FloatLayer, training: Patterns, held: Patterns
    ) -> bool:
        """Where classes overlap, a network that is no better is fitting their noise.

        Where they do not, it is kept for its learning on a board, unless a sign test is beyond
        doubt.
        """
        wins = self._line_wins(run, linear, held)
        doubt = np.sqrt(np.count_nonzero(wins))
        # Judged on the training rows: errors on the held ones may come from a new person or day.
        accuracy = np.mean(forward([linear], training.x)[1].argmax(axis=1) == training.y)
        return bool(wins.sum() > (3 * doubt if accuracy >= SEPARATED else -1.5 * doubt - 0.5))

    def falls_behind(self, run: Run, stiff: bool, linear: FloatLayer, later: Patterns) -> bool:
        wins = self._line_wins(run, linear, later)
        return bool(wins.sum() > 3 * np.sqrt(np.count_nonzero(wins)))

    def _line_wins(self, run: Run, linear: FloatLayer, held: Patterns) -> Ints:
        """For each row, 1 if only the line is right, and -1 if only the network is."""
        line, network = self.line_outputs(linear, held), outputs(run, held)
        wins: Ints = (line.argmax(axis=1) == held.y).astype(int)
        wins -= network.argmax(axis=1) == held.y
        return wins


def _named(run: Run, patterns: Patterns) -> int:
    """How many of the classes the network ever predicts."""
    return len(np.unique(outputs(run, patterns).argmax(axis=1)))
