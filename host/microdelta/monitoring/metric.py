"""How far apart two rows are: each column's deviation, and how the columns move together."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from microdelta.training.clusters import clusters
from microdelta.training.columns import Columns
from microdelta.training.patterns import spread
from microdelta_firmware.model.scaling import Floats

NO_CLIP = 1000  # deviations: Columns then leaves out glitches, and widens no scale
LEAST_DEVIATION = 0.06  # of a column's whole deviation, added to that within a cluster
FEATURE_NOISE = 2  # counts
TURNS = 3
MOST_ROWS = 12_000  # more tell the deviations no better
CONSTANT_DEVIATION = 0.01  # of the value, for a column that never changes
MOST_MIXED = 48  # columns; the matrix for more would outweigh the prototypes
SHRINKAGE = 0.2  # of the mean variance, added in every direction before whitening

# A column drifts if the means of stretches of the recording keep moving one way.
STRETCHES, LEAST_STRETCH = 16, 6
DRIFT_LIKENESS = 0.5  # the correlation of each stretch's mean with the next one's
DRIFT_STEP = 0.04  # their median step, as a share of their extent: a few jumps are no drift
DRIFT_SHARE = 0.25  # of the column's variance that lies between stretches
DRIFT_ROOM = 2.5  # its deviation is then this many times that of its whole recording


@dataclass(frozen=True, eq=False)
class Metric:
    """Rows are compared as ((row - center) / deviation) @ mixing."""

    center: Floats
    deviation: Floats
    mixing: Floats | None  # symmetric, so that each result stays closest to its own column


def for_readings(
    x: Floats, columns: Columns, drifts: NDArray[np.bool_], prototypes: int, seed: int
) -> Metric:
    constant = np.ptp(x, axis=0) == 0
    residuals, deviation = _within(columns.standardize(x).astype(np.float64), prototypes, seed)
    deviation = np.select([constant, drifts], [CONSTANT_DEVIATION, DRIFT_ROOM], deviation)
    if not 1 < x.shape[1] <= MOST_MIXED:
        return Metric(columns.center, deviation * columns.scale, None)
    residuals /= deviation
    covariance = residuals.T @ residuals / len(residuals) + np.diag(constant | drifts)
    covariance /= max(np.trace(covariance) / len(covariance), 1)
    variances, directions = np.linalg.eigh(covariance)
    mixing = (directions / np.sqrt(variances + SHRINKAGE)) @ directions.T
    return Metric(columns.center, deviation * columns.scale, mixing)


def for_features(x: Floats, prototypes: int, seed: int) -> Metric:
    """A window's features rise together when a machine changes, and mixing would hide that."""
    center, scale = x.mean(axis=0), x.std(axis=0) + FEATURE_NOISE
    residuals, _ = _within((x - center) / scale, prototypes, seed)
    # The median, since a stretch in which the machine was moved about would rule the mean.
    return Metric(center, np.median(np.abs(residuals), axis=0) * scale + FEATURE_NOISE, None)


def drifting(x: Floats) -> NDArray[np.bool_]:
    """The columns that were still on the move, as a temperature is: they will leave their range."""
    length = len(x) // STRETCHES
    if length < LEAST_STRETCH:
        return np.zeros(x.shape[1], bool)
    means = x[: STRETCHES * length].reshape(STRETCHES, length, -1).mean(axis=1)
    means -= means.mean(axis=0)
    squares = np.square(means).sum(axis=0)
    drifts: NDArray[np.bool_] = (
        ((means[1:] * means[:-1]).sum(axis=0) > DRIFT_LIKENESS * squares)
        & (np.median(np.abs(np.diff(means, axis=0)), axis=0) > DRIFT_STEP * np.ptp(means, axis=0))
        & (squares / STRETCHES > DRIFT_SHARE * x.var(axis=0))
    )
    return drifts


def _within(rows: Floats, prototypes: int, seed: int) -> tuple[Floats, Floats]:
    """Rows less their clusters' centres, and each column's mean size of that.

    Clusters depend on the deviations and those on the clusters, so they are found in turn.
    """
    rows, deviation = rows[spread(len(rows), MOST_ROWS)], np.ones(rows.shape[1])
    for _ in range(TURNS):
        centres, nearest = clusters(rows / deviation, prototypes, seed)
        residuals = rows - centres[nearest] * deviation
        deviation = np.abs(residuals).mean(axis=0) + LEAST_DEVIATION
    return residuals, deviation
