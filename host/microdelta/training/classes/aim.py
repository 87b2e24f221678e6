"""Training towards classes."""

from dataclasses import replace

import numpy as np

from microdelta.data import Dataset
from microdelta.training import adaptable
from microdelta.training.activations import Array, softmax
from microdelta.training.aim import LINEAR_ROWS, Aim, Lessons, outputs
from microdelta.training.classes import baselines, holding, teachers
from microdelta.training.classes.weights import has_rare
from microdelta.training.columns import Columns
from microdelta.training.floats import FloatLayer, FloatNetwork, forward
from microdelta.training.options import Options
from microdelta.training.outliers import class_bounds
from microdelta.training.patterns import Patterns, class_codes
from microdelta.training.runs import Run
from microdelta.training.stretches import Mask
from microdelta_firmware.model.layer import HARD
from microdelta_firmware.model.scaling import Floats, Ints

SEPARATED = 0.95  # a line's accuracy above which classes leave little noise to overfit
MORE_RIGHT = 0.03  # of the held-out rows
FLAWLESS = 0.997
UNDERFIT = 0.1  # of the training rows, lost to a stronger decay


class Classes(Aim):
    def __init__(self, weights: Floats | None = None) -> None:
        self._weights = weights  # of a row of each class
        self._has_rare = weights is not None and has_rare(weights)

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
        assert dataset.y is not None
        covered = class_bounds(dataset.x, dataset.y)
        return Columns.measure(dataset.x, adaptable.INPUT_CLIP, dataset.inputs, covered), None

    def patterns(self, floats: FloatNetwork, dataset: Dataset) -> Patterns:
        assert dataset.y is not None
        x, last = floats.inputs.standardize(dataset.x), floats.layers[-1].activation
        classes = floats.shape[-1]
        if last == "softmax":
            off = adaptable.LABEL_SMOOTHING / classes
            codes = class_codes(classes, off, 1 - off * (classes - 1))
            return Patterns(x, dataset.y, codes, self._weights)
        # Both hard forms switch at a net of 0, so LMS has to aim at either side of it.
        off = -1 if last in ("bipolar", *HARD) else 0
        return Patterns(x, dataset.y, class_codes(classes, off, 1), self._weights)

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

    def lighter_under(self, light: Run, usual: Run, held: Patterns) -> float:
        # Decay costs a rare class most, and few of its rows are held to show it. Elsewhere, more
        # right answers outweigh a slightly larger error, which comes of being surer.
        before = _accuracy(usual, held)
        if self._has_rare or _accuracy(light, held) > before + MORE_RIGHT:
            return 1.2
        # With no mistakes left to mend, smaller weights bear a later change better.
        return 1.0 if before < FLAWLESS else 0.5

    def is_acceptable(self, stiff: Run, usual: Run, training: Patterns, held: Patterns) -> bool:
        """It must not have given up a rare class, or borders that the held-out rows bear out."""
        lost = [_accuracy(usual, rows) - _accuracy(stiff, rows) for rows in (training, held)]
        underfits = lost[0] > UNDERFIT and lost[1] > 0
        return _named(stiff, training) >= _named(usual, training) and not underfits

    def refined(self, run: Run, training: Patterns, rng: np.random.Generator) -> Run | None:
        if not (self._has_rare and teachers.could_help(run.floats.layers, training)):
            return None
        layers = teachers.taught(run.floats.layers, training, rng)
        return replace(run, floats=replace(run.floats, layers=layers))

    def prefers_line(
        self, run: Run, stiff: bool, linear: FloatLayer, training: Patterns, held: Patterns
    ) -> bool:
        """Where classes overlap, a network that is no better is fitting their noise.

        Where they do not, it is kept for its learning on a board, unless a sign test is beyond
        doubt. A rare class has too few rows for such a test.
        """
        if self._has_rare:
            return self.line_error(linear, held) < self.network_error(run, held)
        wins = self._line_wins(run, linear, held)
        doubt = np.linalg.norm(wins)
        # Judged on the training rows: errors on the held ones may come from a new person or day.
        accuracy = np.mean(forward([linear], training.x)[1].argmax(axis=1) == training.y)
        return bool(wins.sum() > (3 * doubt if accuracy >= SEPARATED else -1.5 * doubt - 0.5))

    def falls_behind(self, run: Run, stiff: bool, linear: FloatLayer, later: Patterns) -> bool:
        wins = self._line_wins(run, linear, later)
        return bool(wins.sum() > 3 * np.linalg.norm(wins))

    def _line_wins(self, run: Run, linear: FloatLayer, held: Patterns) -> Floats:
        """For each row, its weight if only the line is right, negated if only the network is."""
        line, network = self.line_outputs(linear, held), outputs(run, held)
        wins: Floats = (line.argmax(axis=1) == held.y).astype(float)
        wins -= network.argmax(axis=1) == held.y
        return wins * held.row_weights


def _accuracy(run: Run, patterns: Patterns) -> float:
    return float(np.mean(outputs(run, patterns).argmax(axis=1) == patterns.y))


def _named(run: Run, patterns: Patterns) -> int:
    """How many of the classes the network ever predicts."""
    return len(np.unique(outputs(run, patterns).argmax(axis=1)))
