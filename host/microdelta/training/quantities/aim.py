"""Training towards quantities."""

import numpy as np

from microdelta.data import Dataset
from microdelta.training import adaptable
from microdelta.training.activations import Array
from microdelta.training.aim import LINEAR_ROWS, Aim, luck
from microdelta.training.columns import Columns
from microdelta.training.floats import FloatLayer, FloatNetwork, forward
from microdelta.training.options import Options
from microdelta.training.outliers import glitches
from microdelta.training.patterns import Patterns
from microdelta.training.quantities import baselines, holding
from microdelta.training.runs import Run
from microdelta.training.stretches import Mask
from microdelta_firmware.errors import MicrodeltaError

# Ratios of a network's mean squared error to the line's, on held-out rows.
AS_GOOD = 1.06
CLEARLY_WORSE = 1.4
LASTING_LEAD = 0.8

# Where the training range of a quantity is put, for an output that cannot reach every number.
OUTPUT_RANGE = {"unipolar": (0.1, 0.9), "bipolar": (-0.8, 0.8), "relu": (0.5, 2.5)}


class Quantities(Aim):
    tries_line_on_few_rows = True

    def hold(self, dataset: Dataset) -> tuple[Mask, str]:
        return holding.hold(dataset)

    def last_activation(self, options: Options) -> str:
        last = options.unit_activation if options.is_single_unit else "linear"
        if options.rule == "lms" and last != "linear":
            raise MicrodeltaError(
                f"LMS fits the sum before the activation, so {last} would bend the quantity "
                "that it predicts. Use --activation linear."
            )
        return last

    def measure(self, dataset: Dataset, last: str) -> tuple[Columns, Columns]:
        assert dataset.y is not None
        real = ~glitches(dataset.x, dataset.y)
        inputs = Columns.measure(dataset.x, adaptable.INPUT_CLIP, dataset.inputs, dataset.x[real])
        targets = Columns.measure(
            dataset.y, adaptable.TARGET_CLIP, dataset.targets, dataset.y[real]
        )
        if last in OUTPUT_RANGE:
            z, (low, high) = targets.standardize(dataset.y), OUTPUT_RANGE[last]
            least, extent = z.min(axis=0), np.ptp(z, axis=0)
            scale = targets.scale * np.where(extent > 0, extent, 1) / (high - low)
            center = targets.center + least * targets.scale - low * scale
            targets = Columns(center, scale, targets.clip)
        return inputs, targets

    def patterns(self, floats: FloatNetwork, dataset: Dataset) -> Patterns:
        assert dataset.y is not None and floats.targets is not None
        return Patterns(floats.inputs.standardize(dataset.x), floats.targets.standardize(dataset.y))

    def trivial(self, patterns: Patterns) -> FloatLayer:
        return baselines.trivial(patterns)

    def linear(self, patterns: Patterns) -> FloatLayer:
        return baselines.ridge(patterns.sample(LINEAR_ROWS))

    def line_outputs(self, linear: FloatLayer, patterns: Patterns) -> Array:
        return forward([linear], patterns.x)[1]

    def prefers_line(
        self, run: Run, stiff: bool, linear: FloatLayer, training: Patterns, held: Patterns
    ) -> bool:
        """A stiff network that keeps up with the line is as safe, and bends."""
        bearable = min(AS_GOOD, 1.25 * luck(len(held)))
        return not stiff or self.network_error(run, held) > bearable * self.line_error(linear, held)

    def falls_behind(self, run: Run, stiff: bool, linear: FloatLayer, later: Patterns) -> bool:
        """A stiff network only has to keep up. A supple one must lead, or its bends are noise."""
        bearable = CLEARLY_WORSE if stiff else LASTING_LEAD
        return self.network_error(run, later) > bearable * self.line_error(linear, later)
