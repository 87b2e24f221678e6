"""Values far from the rest of their column: glitches, unless the target agrees with them."""

from typing import NamedTuple

import numpy as np

from microdelta.training.activations import Array
from microdelta.training.patterns import spread
from microdelta.training.stretches import Mask
from microdelta_firmware.model.scaling import Floats, Ints

LARGEST_VALUE = 1e30
FAR_SHARE = 0.005  # at each end of a column, at most this share of rows can be far
FAR_DISTANCE = 3  # and they lie this many times the range of the other rows beyond them
MIN_ROWS = 20

LINE_ROWS = 5000
LINE_FACTOR = 1.5  # a far target is within this factor of what the usual rows' line says
EVENT_ROWS = 3  # different ones, at least, make an event where no line foresees it
TREND_ROWS = 5
TREND = 0.85  # the correlation of their ranks, in an event that rises and falls
STEADY = 0.25  # of its distance: the deviation in an event that stays at one level
NEIGHBOUR_FACTOR = 10  # no row of an event is further out than this, beside the next
PEAK_ROWS = 10_000  # among which a row's neighbours are looked for
CLASS_ROWS = 2


class Bulk(NamedTuple):
    """Where all but the outermost rows of each column lie."""

    low: Floats
    high: Floats

    @classmethod
    def of(cls, values: Array) -> "Bulk":
        ends = max(1, int(FAR_SHARE * len(values))) if len(values) >= MIN_ROWS else 0
        places = [ends, len(values) - 1 - ends]
        found = np.array([np.partition(column, places)[places] for column in values.T], np.float64)
        return cls(*found.clip(-LARGEST_VALUE, LARGEST_VALUE).T)

    def offsets(self, values: Array) -> Floats:
        """From the middle of the bulk."""
        return np.asarray(values.clip(-LARGEST_VALUE, LARGEST_VALUE) - (self.low + self.high) / 2)

    def far(self, values: Array) -> Mask:
        # A bulk of one value is a flag, and its rare values are all that it says.
        margin = np.where(self.high > self.low, FAR_DISTANCE * (self.high - self.low), np.inf)
        return self.outside(values, margin)

    def outside(self, values: Array, margin: Floats | float = 0.0) -> Mask:
        values = values.clip(-LARGEST_VALUE, LARGEST_VALUE)
        return np.asarray((values < self.low - margin) | (values > self.high + margin))


def glitches(x: Array, y: Array) -> Mask:
    """The rows of a regression that have a far value which the rest of the row does not explain."""
    inputs, targets = Bulk.of(x), Bulk.of(y)
    far_x, far_y = inputs.far(x), targets.far(y)
    suspect: Mask = np.asarray(far_x.any(axis=1) | far_y.any(axis=1))
    if not suspect.any() or suspect.all():
        return np.zeros(len(x), bool)
    rows = np.flatnonzero(suspect)
    far_x, far_y = far_x[rows], far_y[rows]
    dx, dy = inputs.offsets(x[rows]), targets.offsets(y[rows])
    odd_x, odd_y = inputs.outside(x[rows]), targets.outside(y[rows])
    usual = np.flatnonzero(~suspect)
    usual = usual[spread(len(usual), LINE_ROWS)]
    foreseen = _line(inputs.offsets(x[usual]), targets.offsets(y[usual]), dx)
    real_y = odd_y & _alike(foreseen, dy, LINE_FACTOR)
    # Where most rows that are far on both sides disagree, the others agree by chance.
    both = far_x.any(axis=1) & far_y.any(axis=1)
    distinct = np.flatnonzero(both)[np.unique(dx[both], axis=0, return_index=True)[1]]
    if 3 * real_y[distinct].any(axis=1).sum() < 2 * len(distinct):
        real_y[both] = False
    real_x = odd_x & real_y.any(axis=1, keepdims=True)
    for target in range(y.shape[1]):
        pairs = odd_x & odd_y[:, [target]] & (far_x | far_y[:, [target]])
        for column in np.flatnonzero(pairs.sum(axis=0) >= EVENT_ROWS):
            event = np.flatnonzero(pairs[:, column])
            event = event[_events(dx[event, column], dy[event, target])]
            real_x[event, column] = real_y[event, target] = True
    lone = ~far_x.any(axis=1) & (far_y & ~real_y).any(axis=1)
    real_y[lone] |= _in_a_peak(x, targets.offsets(y), targets.outside(y), rows[lone], usual)
    suspect[rows] = (far_x & ~real_x).any(axis=1) | (far_y & ~real_y).any(axis=1)
    return suspect


def class_bounds(x: Array, y: Ints) -> Floats:
    """(2, inputs): how far down and up each column must reach, for its far classes to stay apart.

    A class is far if most of its rows are. The farthest may saturate, and still be told apart.
    """
    bulk = Bulk.of(x)
    far, bounds = bulk.far(x), np.array(bulk)
    sizes = np.bincount(y)
    for column in np.flatnonzero(far.any(axis=0)):
        rows = np.flatnonzero(far[:, column])
        offsets, middle = bulk.offsets(x[rows])[:, column], bounds[:, column].mean()
        for end, sign in enumerate((-1, 1)):
            there = sign * offsets > 0
            labels, distances = y[rows[there]], np.abs(offsets[there])
            counts = np.bincount(labels, minlength=len(sizes))
            chosen = np.flatnonzero((counts >= CLASS_ROWS) & (3 * counts >= sizes))
            levels = sorted(np.quantile(distances[labels == label], 0.9) for label in chosen)
            if levels:
                below = [FAR_DISTANCE * abs(bounds[end, column] - middle), *levels][-2]
                bounds[end, column] = middle + sign * min(2 * below, levels[-1])
    return bounds


def _in_a_peak(x: Array, dy: Floats, odd: Mask, rows: Ints, usual: Ints) -> Mask:
    """For these rows' targets, whether the rows with the nearest inputs are far out too.

    That is a resonance or the like. A value that stands for a fault repeats, and does not count.
    """
    center, size = x[usual].mean(axis=0), x[usual].std(axis=0)
    size[size == 0] = np.inf
    others = spread(len(x), PEAK_ROWS)
    places = (x[others].clip(-LARGEST_VALUE, LARGEST_VALUE) - center) / size
    squares, found = np.square(places).sum(axis=1), np.zeros((len(rows), dy.shape[1]), bool)
    for at, row in enumerate(rows.tolist()):
        apart = np.where(others == row, np.inf, squares - places @ (2 * (x[row] - center) / size))
        near = others[np.argpartition(apart, EVENT_ROWS)[: EVENT_ROWS - 1]]
        alike = odd[near] & _alike(dy[near], dy[row], NEIGHBOUR_FACTOR) & (dy[near] != dy[row])
        found[at] = alike.all(axis=0)
    return found


def _line(x: Floats, y: Floats, far: Floats) -> Floats:
    """What the least-squares line of (x, y) says for the `far` rows."""
    center, size = x.mean(axis=0), x.std(axis=0)
    size[size == 0] = np.inf
    weights = np.linalg.lstsq((x - center) / size, y - y.mean(axis=0), rcond=1e-6)[0]
    return np.asarray((far - center) / size @ weights + y.mean(axis=0))


def _alike(first: Floats, second: Floats, factor: float) -> Mask:
    """On the same side of 0, and within that factor of each other."""
    a, b = np.abs(first), np.abs(second)
    return np.asarray((np.sign(first) == np.sign(second)) & (a <= factor * b) & (b <= factor * a))


def _events(dx: Floats, dy: Floats) -> Mask:
    """Which of these rows hang together. A value that stands for a fault repeats, and is one."""
    pairs, which = np.unique(np.column_stack([dx, dy]), axis=0, return_inverse=True)
    beside = _alike(pairs[1:], pairs[:-1], NEIGHBOUR_FACTOR).all(axis=1)
    joined = np.append(beside, False) | np.insert(beside, 0, False)
    real = np.zeros(len(pairs), bool)
    for side in (joined & (pairs[:, 0] < 0), joined & (pairs[:, 0] > 0)):
        if side.sum() >= EVENT_ROWS:
            real[side] = _is_orderly(*pairs[side].T)
    return real[which.ravel()]


def _is_orderly(dx: Floats, dy: Floats) -> bool:
    if dy.std() <= STEADY * abs(dy.mean()) and dx.std() <= STEADY * abs(dx.mean()):
        return True
    if len(dx) < TREND_ROWS or not (np.ptp(dx) and np.ptp(dy)):
        return False
    ranks = [np.searchsorted(np.sort(each), each) for each in (dx, dy)]
    return bool(abs(np.corrcoef(ranks[0], ranks[1])[0, 1]) >= TREND)
