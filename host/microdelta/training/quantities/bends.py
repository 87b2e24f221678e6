"""The search for a curve that is ahead of the line, by a test that suits the number of rows."""

from collections.abc import Iterable, Sequence
from itertools import permutations

import numpy as np

from microdelta.training.aim import luck
from microdelta.training.options import Options
from microdelta.training.quantities import few_rows, smooth
from microdelta.training.quantities.curves import Curve
from microdelta.training.quantities.holding import FOLDS, folds
from microdelta.training.quantities.results import scored
from microdelta.training.quantities.smooth import Fitted
from microdelta.training.quantities.space import Space
from microdelta.training.validation import Split
from microdelta_firmware.model.scaling import Floats, Ints

# Ratios of mean squared errors.
CLEARLY_BETTER = 0.8
SAFE_LEAD = 0.1  # too large to be chance, or to be lost where the inputs wander

SHORT_ROWS = 400  # with fewer, one held-out stretch is too small a sample to judge by
FOLD_STEPS = 60
ROWS_PER_INPUT = 5  # at least, before a bend can be told from noise
TABLE_ROWS = 4  # the same for a table of one input
LIKELIER = 3.0  # the log of the odds for the bends of a few rows; 1 more for each further input


class Bends:
    """A trial is fitted to the `parts`' training rows, and judged on the `judged` ones."""

    def __init__(self, space: Space, parts: Split | None, judged: Ints, options: Options) -> None:
        self._space, self._parts, self._judged, self._options = space, parts, judged, options
        self._rng = np.random.default_rng(options.seed)
        self._all = np.arange(len(space.dataset))
        self._training = self._all if parts is None else parts.training
        self._process: few_rows.Process | None = None
        rows, inputs = space.dataset.x.shape
        self._few = rows < few_rows.MOST_ROWS and inputs <= few_rows.MOST_INPUTS
        # A curve that a process teaches has rows enough, however few there were.
        self._shape = smooth.shape(space, options, few_rows.TAUGHT_ROWS // 4 if self._few else rows)

    @property
    def by_folds(self) -> bool:
        """Whether every row has a say in the test, and not only the held-out ones."""
        return self._shape is not None and len(self._all) < SHORT_ROWS

    def trial(self, line_error: float) -> Fitted | None:
        if self._shape is None:
            return None
        if self._few:
            return self._through_few_rows(self._shape)
        return (
            self._through_short(self._shape)
            if self.by_folds
            else self._long(self._shape, line_error)
        )

    def on_all_rows(self, tried: Fitted) -> Fitted:
        space, curve = self._space, tried.curve
        if self._parts is None:
            return tried
        if self._process is not None:
            return few_rows.taught(self._process, space, curve, self._all, self._rng)
        return tried.then(space.fit(curve, self._all), smooth.steps(curve, len(self._all)) // 2)

    def _through_few_rows(self, shape: Curve) -> Fitted | None:
        space, rows = self._space, self._all
        x, y, inputs = space.x(rows), space.y(rows), shape.inputs - 1
        if len(rows) < (ROWS_PER_INPUT * inputs if inputs > 1 else TABLE_ROWS):
            return None
        process = few_rows.Process.likeliest(x, y)
        curved = straight = 0.0
        for held in folds(space.dataset):
            found = process.predict(x[:, ~held], y[:, ~held], x[:, held])
            curved += float(np.mean(np.square(found - y[:, held])))
            straight += smooth.line(space, rows[~held]).error(space, rows[held])
        # A handful of rows cannot show long odds, however plain their bend is.
        needed = min(LIKELIER + inputs - 1, (len(rows) - shape.inputs) / LIKELIER)
        if process.lead < needed or curved > CLEARLY_BETTER * straight:
            return None
        self._process = process
        return few_rows.taught(process, space, shape, self._training, self._rng)

    def _through_short(self, shape: Curve) -> Fitted | None:
        space, rows = self._space, self._all
        contests = ((rows[~held], rows[held]) for held in folds(space.dataset))
        curved, straight = self._errors(shape, contests).sum(axis=0)
        ahead = curved < luck(FOLDS * len(rows)) * straight
        return smooth.fitted(space, shape, self._training, self._rng) if ahead else None

    def _long(self, shape: Curve, line_error: float) -> Fitted | None:
        space, training, judged = self._space, self._training, self._judged
        # Most noisy records show within a few steps that there is nothing to gain.
        found = smooth.fitted(space, shape, training, self._rng, smooth.LEAST_STEPS)
        if found.error(space, judged) > line_error:
            return None
        if not found.settled:
            more = smooth.steps(shape, len(training)) - smooth.LEAST_STEPS
            found = found.then(space.fit(shape, training), more)
        share = found.error(space, judged) / line_error
        if share < SAFE_LEAD:
            named = self._options.hidden or self._options.activation
            return (
                found
                if named
                else smooth.with_more_units(space, found, training, judged, self._rng)
            )
        if share > CLEARLY_BETTER:
            return None
        if self._parts is None or not self._parts.in_order:
            return found
        # Each half of a log also has to predict the other.
        curved, straight = self._errors(shape, permutations(np.array_split(self._all, 2))).T
        return found if np.all(curved < CLEARLY_BETTER * straight) else None

    def _errors(self, shape: Curve, contests: Iterable[Sequence[Ints]]) -> Floats:
        """For each pair of training and unseen rows, the curve's error and the line's."""
        space, errors = self._space, []
        for training, unseen in contests:
            count = min(FOLD_STEPS, smooth.steps(shape, len(training)) // 2)
            curve = smooth.fitted(space, shape, training, self._rng, count)
            both = curve, smooth.line(space, training)
            errors.append([each.error(space, scored(unseen)) for each in both])
        return np.array(errors)
