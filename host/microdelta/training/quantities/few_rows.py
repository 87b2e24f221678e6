"""A curve through a few rows, such as a calibration table.

With about as many weights as rows, a network swings between them or gives up its bends. A
Gaussian process has an exact answer there, so one is fitted, and the curve is taught to equal it.
"""

from dataclasses import dataclass
from itertools import product

import numpy as np

from microdelta.training.quantities import smooth
from microdelta.training.quantities.curves import Curve, Fit
from microdelta.training.quantities.smooth import Fitted
from microdelta.training.quantities.space import Space
from microdelta_firmware.model.scaling import Floats, Ints

MOST_ROWS, MOST_INPUTS = 100, 12
LENGTHS = (*2.0 ** np.arange(-2, 4.5, 0.5), np.inf)  # of a bend, in deviations of its input
RULED_LENGTHS = (2.0, 4.0, 8.0, 16.0)
NOISES = 10.0 ** np.arange(-12, 2.1, 0.5)  # as variances, beside that of the bends
SWEEPS = 2
CHOICE_COST = 1.0  # of the log likelihood, for each length that is chosen on its own
TAUGHT_ROWS, TAUGHT_STEPS = 600, 60
BEYOND = 0.1  # of the way between two rows, by which taught rows reach past them
POLES = (np.inf, 0.3, 0.1, 0.03, 0.01)  # of an input's range, beyond its end


@dataclass(frozen=True)
class Ruler:
    """A logarithmic scale for one input, finer towards a pole beyond either end of its range.

    A thermistor or a range finder bends ever more sharply towards one end, which bends of one
    length cannot follow. On such a scale it is nearly straight.
    """

    low: float
    high: float
    poles: tuple[float, float]

    def __call__(self, x: Floats) -> Floats:
        place = (x[0] - self.low) / (self.high - self.low)
        inside = place.clip(0, 1)
        marks, slopes = np.zeros_like(place), np.zeros_like(place)
        for pole, sign, way in zip(self.poles, (1, -1), (inside, 1 - inside), strict=True):
            marks += sign * np.log1p(way / pole)
            slopes += 1 / (way + pole)
        span = np.log1p(1 / np.array(self.poles)).sum() / (self.high - self.low)
        return np.vstack([(marks + slopes * (place - inside)) / span, x[1:]])


@dataclass(frozen=True, eq=False)
class Process:
    """A line that is free, and bends of these lengths. x is as a Curve takes it."""

    lengths: Floats  # (inputs,)
    noise: float
    lead: float  # the log of how much likelier the rows are with the bends than without
    ruler: Ruler | None = None

    @classmethod
    def likeliest(cls, x: Floats, y: Floats) -> "Process":
        # Only what no line could explain says anything about the bends.
        unexplained = np.linalg.svd(x, full_matrices=True)[2][len(x) :]
        left = unexplained @ y.T

        def tried(lengths: Floats, cost: float, ruler: Ruler | None = None) -> Process:
            bends = _kernel(x, x, lengths, ruler)
            sizes, axes = np.linalg.eigh(unexplained @ bends @ unexplained.T)
            spreads = np.vstack([sizes.clip(0) + NOISES[:, None], np.ones(len(sizes))])
            misfits = np.log((1 / spreads) @ np.square(axes.T @ left) + smooth.EXACT**3).sum(axis=1)
            fits = -(len(left) * misfits + len(y) * np.log(spreads).sum(axis=1)) / 2
            best = int(fits[:-1].argmax())
            return cls(lengths, NOISES[best], fits[best] - fits[-1] - cost, ruler)

        inputs = len(x) - 1
        best = max((tried(np.full(inputs, each), 0) for each in LENGTHS), key=_lead)
        for column in [*range(inputs)] * SWEEPS * (inputs > 1):
            others = (np.where(np.arange(inputs) == column, each, best.lengths) for each in LENGTHS)
            found = (tried(each, CHOICE_COST * (len(set(each)) - 1)) for each in others)
            best = max(best, *found, key=_lead)
        for poles in list(product(POLES, POLES))[1:] * (inputs == 1):
            ruler = Ruler(x[0].min(), x[0].max(), poles)
            cost = CHOICE_COST * np.isfinite(poles).sum()
            found = (tried(np.array([each]), cost, ruler) for each in RULED_LENGTHS)
            best = max(best, *found, key=_lead)
        return best

    def predict(self, x: Floats, y: Floats, at: Floats) -> Floats:
        """(outputs, rows of `at`), given the rows x and y."""
        bends = _kernel(x, x, self.lengths, self.ruler) + self.noise * np.eye(x.shape[1])
        system = np.block([[bends, x.T], [x, np.zeros((len(x), len(x)))]])
        weights = np.linalg.lstsq(system, np.vstack([y.T, np.zeros((len(x), len(y)))]), 1e-15)[0]
        return np.asarray(weights.T @ np.vstack([_kernel(x, at, self.lengths, self.ruler), at]))


def taught(
    process: Process, space: Space, curve: Curve, rows: Ints, rng: np.random.Generator
) -> Fitted:
    """A curve that equals the process at the rows, between them and a little beyond."""
    x = space.x(rows)
    first, second = (x[:, rng.integers(len(rows), size=TAUGHT_ROWS)] for _ in range(2))
    between = first + rng.uniform(-BEYOND, 1 + BEYOND, TAUGHT_ROWS) * (second - first)
    at = np.hstack([x, between])
    problem = Fit(curve, at, process.predict(x, space.y(rows), at))
    return smooth.solved(problem, curve, space.line(rows), at, TAUGHT_STEPS, rng)


def _kernel(first: Floats, second: Floats, lengths: Floats, ruler: Ruler | None) -> Floats:
    if ruler is not None:
        first, second = ruler(first), ruler(second)
    apart = (first[:-1, :, None] - second[:-1, None, :]) / lengths[:, None, None]
    return np.asarray(np.exp(-0.5 * np.square(apart).sum(axis=0)))


def _lead(process: Process) -> float:
    return process.lead
