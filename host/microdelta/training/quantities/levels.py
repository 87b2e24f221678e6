"""A calibration at a few reference levels, with many readings at each.

Least squares would fit a staircase, flat at each level so as to hide the readings' noise. That is
exact on every row, held out or not, and far off between the levels, where the sensor will be used.
So the model is taught rows that are made up between them.
"""

from dataclasses import replace

import numpy as np

from microdelta.data import Dataset
from microdelta.training.options import Options
from microdelta.training.patterns import spread
from microdelta.training.quantities import few_rows, smooth
from microdelta.training.quantities.bends import CLEARLY_BETTER, LIKELIER, TABLE_ROWS
from microdelta.training.quantities.results import finished
from microdelta.training.quantities.smooth import Fitted
from microdelta.training.quantities.space import LINE_ROWS, Space, wide_columns
from microdelta.training.session import Trained
from microdelta.training.validation import Split
from microdelta_firmware.model.scaling import Floats, Ints

MOST_LEVELS = 40
ROWS_PER_LEVEL = 2  # at least, on average
# The gap between two levels' readings, in the sum of their deviations. The steps of a true
# staircase, which touch, have 1.73.
APART = 2.0
WAVERING = 0.02  # of the target's range: closer values may be one level
LEAST_SHARE = 0.1  # of the largest level's rows, in each such; fewer are a rare event
MADE_ROWS = 1500
PARTNERS = 16  # of the next level, among which the row that is most alike is taken


def are_apart(dataset: Dataset) -> bool:
    """Whether the target has few values, and a line in the inputs tells each from the next."""
    assert dataset.y is not None
    inputs = len(dataset.inputs)
    if dataset.y.shape[1] > 1 or inputs > few_rows.MOST_INPUTS:
        return False
    count = int(_grouped(dataset.y[spread(len(dataset), LINE_ROWS), 0]).max()) + 1
    if not 1 < count <= min(MOST_LEVELS, len(dataset) / ROWS_PER_LEVEL / inputs):
        return False
    found = _Levels(dataset)
    gaps, deviations = np.diff(found.places), found.deviations[1:] + found.deviations[:-1]
    return bool(np.all(gaps > 0) and np.mean(gaps > APART * deviations) >= 0.5)


def filled(dataset: Dataset, seed: int) -> Dataset:
    """Made-up rows from the lowest level to the highest, if these rows' levels are apart."""
    if not are_apart(dataset):
        return dataset
    x, y = _Levels(dataset).between(np.random.default_rng(seed))
    nowhere = np.zeros(len(x), np.int64)
    return replace(dataset, x=x, y=y[:, None], recording=nowhere, source=nowhere)


def train(dataset: Dataset, parts: Split | None, options: Options) -> Trained:
    """A line or a curve. Its score is that on the real rows that were held out."""
    assert dataset.y is not None
    real = _space(dataset)

    def fitted(rows: Ints) -> tuple[Fitted, Dataset]:
        made = filled(dataset.take(rows), options.seed)
        space, every = real.with_rows(made), np.arange(len(made))
        best, shape = smooth.line(space, every), smooth.shape(space, options, len(made))
        if shape is not None and (error := best.error(space, every)) > smooth.EXACT**2:
            rng = np.random.default_rng(options.seed)
            curve = smooth.fitted(space, shape, every, rng, few_rows.TAUGHT_STEPS)
            best = curve if curve.error(space, every) < CLEARLY_BETTER * error else best
        return best, made

    final, made = fitted(np.arange(len(dataset)))
    tried = final if parts is None else fitted(parts.training)[0]
    return replace(finished(real, parts, tried, final, options), rows=made)


def _grouped(values: Floats) -> Ints:
    """Each value's level, from 0 up. A reference that is measured wavers a little at each."""
    distinct, level = np.unique(values, return_inverse=True)
    gaps = np.diff(distinct)
    steps = gaps > WAVERING * gaps.sum()
    plateau = np.append(0, steps.cumsum())[level]
    sizes = np.bincount(plateau)
    even = sizes.min() >= max(ROWS_PER_LEVEL, LEAST_SHARE * sizes.max())
    wavers = even and gaps[~steps].sum() < WAVERING * len(sizes) * gaps.sum() / 2
    return plateau if wavers and len(distinct) > 2 * len(sizes) else level


def _space(dataset: Dataset) -> Space:
    assert dataset.y is not None
    inputs = wide_columns(dataset.x, dataset.inputs)
    return Space(dataset, inputs, wide_columns(dataset.y, dataset.targets))


class _Levels:
    """Each level's place is the mean of what the least-squares line gives for its rows."""

    def __init__(self, dataset: Dataset) -> None:
        assert dataset.y is not None
        space, rows = _space(dataset), spread(len(dataset), LINE_ROWS)
        x, line = space.x(rows), space.line(rows)
        level = _grouped(dataset.y[rows, 0])
        self._values = np.bincount(level, dataset.y[rows, 0]) / np.bincount(level)
        # Each reading, and then how far its reference is from its level.
        self._rows = np.column_stack([dataset.x[rows], dataset.y[rows, 0] - self._values[level]])
        self._members = [np.flatnonzero(level == each) for each in range(len(self._values))]
        found, slope = line @ x, line[:-1]
        self.places = np.array([found[each].mean() for each in self._members])
        self.deviations = np.array([found[each].std() for each in self._members])
        # What the line does not see, such as the temperature.
        self._aside = (x[:-1] - np.outer(slope, slope @ x[:-1]) / (slope @ slope or 1)).T

    def between(self, rng: np.random.Generator) -> tuple[Floats, Floats]:
        """Readings on the way from a row of one level to a like row of the next, and targets."""
        steps = len(self._values) - 1
        count, mixed = MADE_ROWS // steps, []
        step, way = np.repeat(np.arange(steps), count), np.linspace(0, 1, count)
        for lower, upper in zip(self._members, self._members[1:], strict=False):
            start, ends = rng.choice(lower, count), rng.choice(upper, (count, PARTNERS))
            apart = np.square(self._aside[ends] - self._aside[start, None]).sum(axis=2)
            first, last = self._rows[[start, ends[np.arange(count), apart.argmin(axis=1)]]]
            mixed.append(first + way[:, None] * (last - first))
        at = self.places[step] + np.tile(way, steps) * np.diff(self.places)[step]
        made = np.vstack(mixed)
        made[:, -1] += self._table(at)
        rng.shuffle(made)
        return made[:, :-1], made[:, -1]

    def _table(self, at: Floats) -> Floats:
        """Through each level, and bent between them where the levels show how."""
        places, values = self.places, self._values
        straight = np.interp(at, places, values)
        if len(values) < TABLE_ROWS:
            return straight
        x, wanted = (np.vstack([each, np.ones(len(each))]) for each in (places, at))
        y = values[None] / values.std()
        process = few_rows.Process.likeliest(x, y)
        if process.lead < LIKELIER * (len(values) > 2 * TABLE_ROWS):
            return straight
        bent, through = (process.predict(x, y, each)[0] * values.std() for each in (wanted, x))
        found = straight + bent - np.interp(at, places, through)
        return found if np.all(np.diff(found) > -1e-6 * values.std()) else straight
