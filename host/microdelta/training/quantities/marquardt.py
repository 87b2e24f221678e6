"""Levenberg-Marquardt: least squares by Gauss-Newton steps, damped until they go downhill.

The weight decay sets itself, by MacKay's evidence rule: noisy or few rows get much, and clean
ones almost none.
"""

from collections.abc import Iterator
from typing import Protocol

import numpy as np

from microdelta_firmware.model.scaling import Floats, Ints

FIRST_DAMPING, LATER_DAMPING = 1e-2, 1e-6  # for each row
MOST_DAMPING = 1e3  # a step that is still uphill at this much is at a minimum
LEAST_DECAY = 1e-12  # for each row; keeps weights that cancel each other within fixed point
DECAY_EVERY = 4  # steps
PATIENCE = 12  # steps, in which the cost has to fall
STALLED = 0.997  # to this share of what it was
PRIOR = 0.05  # weights of the usual size, that each group is taken to have beside its own
LEAST_SIZE = 0.3  # of a usual weight's square
PROBE = 0.1  # of a step, at which the errors' curvature along it is measured


class Problem(Protocol):
    groups: Ints  # (parameters,): those with one number share a weight decay; 0 has none

    def errors(self, parameters: Floats) -> Floats:
        """Wanted less found, flat."""

    def linearized(self, parameters: Floats) -> tuple[Floats, Floats]:
        """The errors, and the slopes of what is found: (parameters, errors)."""


def descend(problem: Problem, parameters: Floats, warm_up: int = 0) -> Iterator[Floats]:
    """The parameters after each step, down to a minimum.

    An untrained network's errors look like noise, so it takes `warm_up` steps with no decay.
    """
    damping = FIRST_DAMPING if warm_up else LATER_DAMPING
    pull: Floats = np.where(problem.groups > 0, LEAST_DECAY, 0)
    gains: list[float] = []
    while len(gains) < PATIENCE or np.prod(gains[-PATIENCE:]) < STALLED:
        errors, slopes = problem.linearized(parameters)
        count = len(errors)
        curvature = slopes @ slopes.T / count
        if len(gains) >= warm_up and (len(gains) - warm_up) % DECAY_EVERY == 0:
            pull = _evidence(curvature, problem.groups, parameters, errors, pull)
        downhill = slopes @ errors / count - pull * parameters
        cost = _cost(errors, pull, parameters)
        while True:
            damped = curvature + np.diag(pull + damping)
            step = np.linalg.solve(damped, downhill)
            # The valleys are narrow and bent. A second solve bends the step to follow them.
            probed = problem.errors(parameters + PROBE * step)
            bend = ((probed - errors) / PROBE + step @ slopes) / PROBE
            moved = parameters + step + np.linalg.solve(damped, slopes @ bend / count)
            if (lower := _cost(problem.errors(moved), pull, moved)) < cost:
                break
            damping *= 4
            if damping > MOST_DAMPING:
                return
        parameters, damping = moved, max(damping / 3, LEAST_DECAY)
        gains.append(lower / cost)
        yield parameters


def _cost(errors: Floats, pull: Floats, parameters: Floats) -> float:
    return float(errors @ errors / len(errors) + pull @ np.square(parameters))


def _evidence(
    curvature: Floats, groups: Ints, parameters: Floats, errors: Floats, pull: Floats
) -> Floats:
    """Each parameter's decay: the noise's variance over that of its group's weights."""
    doubt = np.diag(np.linalg.inv(curvature + np.diag(pull + LEAST_DECAY)))
    known = np.bincount(groups, np.clip(1 - pull * doubt, 0, 1))  # weights that the rows determine
    noise = float(errors @ errors) / max(len(errors) - known.sum(), 1)
    squares = np.bincount(groups, np.square(parameters))
    # Each group is drawn towards the size of all, or chance would switch small ones off for good.
    usual = max(squares[1:].sum() / max(known[1:].sum(), 1), LEAST_SIZE)
    size = (squares + PRIOR * usual) / (known + PRIOR)
    decay = np.clip(noise / np.maximum(size, LEAST_DECAY) / len(errors), LEAST_DECAY, 1)
    return np.where(groups > 0, decay[groups], 0)
