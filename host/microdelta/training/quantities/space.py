"""A regression's rows as the second-order trainer sees them, and its results as networks."""

from copy import copy
from dataclasses import replace

import numpy as np

from microdelta.data import Dataset
from microdelta.training import adaptable
from microdelta.training.columns import Columns
from microdelta.training.floats import FloatLayer, FloatNetwork
from microdelta.training.patterns import spread
from microdelta.training.quantities.curves import Curve, Fit
from microdelta_firmware.model.scaling import Floats, Ints

CLIP = 12.0  # deviations. A line stays right far out, and the precise format has the steps
LEAST_VARIANCE = 1e-3  # a direction of the inputs with less is magnified no further
LINE_ROWS = 50_000
MOST_ERRORS = 4000  # rows times targets, in one problem
EDGE_SHARE = 0.05  # of a sample's rows are the outermost ones, where the worst errors are


def wide_columns(values: Floats, names: tuple[str, ...]) -> Columns:
    """For values among which there is no glitch."""
    return replace(Columns.measure(values, adaptable.INPUT_CLIP, names, values), clip=CLIP)


class Space:
    """Inputs are decorrelated, or a small difference of two sensors would hardly be seen.

    The last `apart` inputs are decorrelated only from each other, and a curve is straight in them.
    """

    def __init__(self, dataset: Dataset, inputs: Columns, targets: Columns, apart: int = 0) -> None:
        assert dataset.y is not None
        self.dataset, self.inputs, self.targets = dataset, inputs, targets
        self._wanted = dataset.y
        z = self.z(spread(len(dataset), LINE_ROWS))[:-1]
        varying = np.flatnonzero(np.ptp(dataset.x, axis=0))
        # Of the standardized rows, so that a rare event's direction is not made to look large.
        covariance = np.atleast_2d(np.cov(z[varying], bias=True)) if len(varying) else np.eye(0)
        last = varying >= len(z) - apart
        self._apart = int(last.sum())
        covariance[last[:, None] != last] = 0
        variances, directions = np.linalg.eigh(covariance)
        sizes = np.sqrt(variances.clip(0) + LEAST_VARIANCE)
        sizes = np.maximum(sizes, np.abs(directions.T @ z[varying]).max(axis=1) / CLIP)
        # Turned back afterwards, each of a curve's inputs is as like one sensor as it can be.
        self.basis = np.zeros((len(varying) + 1, len(z) + 1))  # from z to a curve's x
        self.basis[:-1, varying], self.basis[-1, -1] = directions / sizes @ directions.T, 1

    def with_rows(self, dataset: Dataset) -> "Space":
        """Other rows, scaled and decorrelated as these are."""
        assert dataset.y is not None
        other = copy(self)
        other.dataset, other._wanted = dataset, dataset.y
        return other

    def z(self, rows: Ints) -> Floats:
        """Standardized inputs and then a 1, (inputs + 1, rows)."""
        z = self.inputs.standardize(self.dataset.x[rows], np.float64)
        return np.vstack([z.T, np.ones(len(rows))])

    def x(self, rows: Ints) -> Floats:
        return self.basis @ self.z(rows)

    def y(self, rows: Ints) -> Floats:
        return np.asarray(self.targets.standardize(self._wanted[rows], np.float64).T, np.float64)

    def curve(self, units: int, activation: str = "bipolar") -> Curve:
        return Curve(len(self.basis), units, len(self.targets.center), activation, self._apart)

    def line(self, rows: Ints) -> Floats:
        """The parameters of the least-squares `curve(0)`."""
        rows = self.sample(rows, LINE_ROWS)
        x = self.x(rows)
        return np.asarray(np.linalg.lstsq(x @ x.T, x @ self.y(rows).T, rcond=1e-13)[0].T.ravel())

    def fit(self, curve: Curve, rows: Ints, most: int = MOST_ERRORS) -> Fit:
        rows = self.sample(rows, most)
        return Fit(curve, self.x(rows), self.y(rows))

    def sample(self, rows: Ints, most: int) -> Ints:
        """About `most` errors' worth of the rows, with those at the ends of each column."""
        most //= len(self.targets.center)
        if len(rows) <= most:
            return rows
        columns = [*self.dataset.x.T, *self._wanted.T]
        edge = max(int(EDGE_SHARE * most / len(columns) / 2), 1)
        chosen = [spread(len(rows), most)]
        for column in columns:
            order = np.argpartition(column[rows], [edge, -edge])
            chosen += [order[:edge], order[-edge:]]
        return rows[np.unique(np.concatenate(chosen))]

    def floats(self, curve: Curve, parameters: Floats) -> FloatNetwork:
        inner, outer = curve.matrices(parameters)
        first, line = inner @ self.basis, outer[:, curve.units :] @ self.basis
        weights = np.hstack([outer[:, : curve.units], line[:, :-1]])
        layers = [FloatLayer(weights, line[:, -1], "linear", direct=curve.units > 0)]
        if curve.units:
            layers.insert(0, FloatLayer(first[:, :-1], first[:, -1], curve.activation))
        return FloatNetwork(self.inputs, tuple(layers), self.targets)
