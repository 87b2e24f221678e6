"""The second-order trainer: how many units it fits, for how long, and what it remembers."""

from dataclasses import dataclass
from itertools import islice

import numpy as np

from microdelta.training.history import rounded
from microdelta.training.options import Options
from microdelta.training.patterns import spread
from microdelta.training.quantities.curves import Curve
from microdelta.training.quantities.marquardt import Problem, descend
from microdelta.training.quantities.space import MOST_ERRORS, Space
from microdelta.training.runs import CHECKS, Run
from microdelta_firmware.model.scaling import Floats, Ints

UNITS = (16, 8, 4)  # the first that is small enough is taken
ROWS_PER_PARAMETER = 2
MOST_PARAMETERS = 450  # a step's cost grows with their square
DOUBLED_PARAMETERS = 200
# A run's length, from its cost in multiplications: a second or so of one core.
WORK = 8e9
LEAST_STEPS, MOST_STEPS = 25, 200
EXACT = 2e-5**2  # a mean squared error, in variances, near that of the precise format's rounding
GENTLE_WARM_UP, STEEP_WARM_UP = 3, 12
WELL_FITTED = 0.01  # of the line's error
WORTH_STEEPNESS = 0.8  # of the error
WORTH_DOUBLING = 0.5  # of the error


@dataclass(frozen=True, eq=False)
class Fitted:
    curve: Curve
    path: tuple[Floats, ...]  # the parameters at the start, and after each step
    settled: bool = True  # whether more steps would have changed nothing

    @property
    def parameters(self) -> Floats:
        return self.path[-1]

    def then(self, problem: Problem, steps: int, warm_up: int = 0) -> "Fitted":
        """After at most that many more steps."""
        course = descend(problem, self.parameters, warm_up)
        path = tuple(islice(course, steps))
        return Fitted(self.curve, self.path + path, settled=len(path) < steps)

    def error(self, space: Space, rows: Ints) -> float:
        """The mean square on these rows, in the targets' variances."""
        found = self.curve.forward(self.parameters, space.x(rows))[1]
        return float(np.mean(np.square(found - space.y(rows))))

    def as_run(self, space: Space, *watched: Ints) -> Run:
        """With learning curves of the training rows and, if they are given, the held-out ones."""
        marks = np.linspace(0, len(self.path) - 1, min(CHECKS, len(self.path)) + 1)[1:]
        curves = []
        for rows in watched:
            fit = space.fit(self.curve, rows[spread(len(rows), MOST_ERRORS // 4)])
            losses = (np.mean(np.square(fit.errors(self.path[int(mark)]))) for mark in marks)
            curves.append(tuple(rounded(self.curve.outputs * loss) for loss in losses))
        floats = space.floats(self.curve, self.parameters)
        return Run(floats, float(len(self.path)), curves[0], curves[1] if curves[1:] else ())


def line(space: Space, rows: Ints) -> Fitted:
    return Fitted(space.curve(0), (space.line(rows),))


def shape(space: Space, options: Options, rows: int) -> Curve | None:
    """The curve that the options allow; None if there is none, or it is too large."""
    if len(options.hidden_units) != 1 or options.activation == "linear" or len(space.basis) < 2:
        return None
    sizes = options.hidden or UNITS
    for units in sizes:
        curve = space.curve(units, options.activation or "bipolar")
        determined = ROWS_PER_PARAMETER * curve.size <= rows * curve.outputs
        if curve.size <= MOST_PARAMETERS and (determined or units == sizes[-1]):
            return curve
    return None


def steps(curve: Curve, rows: int) -> int:
    errors = min(rows * curve.outputs, MOST_ERRORS)
    return int(np.clip(WORK / (errors * curve.size**2), LEAST_STEPS, MOST_STEPS))


def fitted(
    space: Space, curve: Curve, rows: Ints, rng: np.random.Generator, count: int | None = None
) -> Fitted:
    x, count = space.x(space.sample(rows, MOST_ERRORS)), count or steps(curve, len(rows))
    return solved(space.fit(curve, rows), curve, space.line(rows), x, count, rng)


def solved(
    problem: Problem,
    curve: Curve,
    straight: Floats,
    x: Floats,
    count: int,
    rng: np.random.Generator,
) -> Fitted:
    """From the line `straight` on: with gentle bends, and steep ones if those leave much."""

    def attempt(start: Floats, warm_up: int) -> tuple[Fitted, float]:
        found = Fitted(curve, (start,)).then(problem, min(count, LEAST_STEPS + warm_up), warm_up)
        return found, float(np.mean(np.square(problem.errors(found.parameters))))

    found, error = attempt(curve.gentle(straight, x, rng), GENTLE_WARM_UP)
    line_error = float(np.mean(np.square(problem.errors(found.path[0]))))
    # Free parameters fit noise too. This is how much of the error they would leave by that alone.
    chance = max(1 - curve.size / (x.shape[1] * curve.outputs), 0) ** 2
    if error > WELL_FITTED * line_error and chance:
        other, its_error = attempt(curve.steep(straight, x), STEEP_WARM_UP)
        found = other if its_error < WORTH_STEEPNESS * chance * error else found
    return found if found.settled else found.then(problem, max(count + 1 - len(found.path), 0))


def with_more_units(
    space: Space, found: Fitted, training: Ints, held: Ints, rng: np.random.Generator
) -> Fitted:
    """A curve of twice the units, if the rows are clean enough for that to be far better."""
    error, wider = found.error(space, held), space.curve(2 * found.curve.units)
    if error < EXACT or wider.size > min(DOUBLED_PARAMETERS, len(training) // 2):
        return found
    other = fitted(space, wider, training, rng, LEAST_STEPS * 3)
    if other.settled and other.error(space, held) > WORTH_DOUBLING * error:
        return found
    other = other.then(space.fit(wider, training), MOST_STEPS // 2)
    return other if other.error(space, held) < WORTH_DOUBLING * error else found
