"""Levenberg-Marquardt: least squares by Gauss-Newton steps, damped until they go downhill.

The weight decay sets itself, by MacKay's evidence rule: noisy or few rows get much, and clean
ones almost none.
"""

from collections.abc import Iterator
from typing import Protocol

import numpy as np

from microdelta_firmware.model.scaling import Floats

FIRST_DAMPING = 1e-2  # for each row
MOST_DAMPING = 1e3  # a step that is still uphill at this much is at a minimum
LEAST_DECAY = 1e-12  # for each row; keeps weights that cancel each other within fixed point
WARM_UP = 8  # steps before the decay is set, since an untrained network looks like noise
DECAY_EVERY = 4  # steps
PATIENCE = 12  # steps, in which the cost has to fall
STALLED = 0.997  # to this share of what it was
PROBE = 0.1  # of a step, at which the errors' curvature along it is measured


class Problem(Protocol):
    decayed: Floats  # (parameters,): 1 for those that weight decay pulls to 0, else 0

    def errors(self, parameters: Floats) -> Floats:
        """Wanted less found, flat."""

    def linearized(self, parameters: Floats) -> tuple[Floats, Floats]:
        """The errors, and the slopes of what is found: (parameters, errors)."""


def descend(problem: Problem, parameters: Floats, warm: bool = False) -> Iterator[Floats]:
    """The parameters after each step, down to a minimum. A `warm` start is near it."""
    damping, decay = FIRST_DAMPING * (1e-4 if warm else 1), LEAST_DECAY
    gains: list[float] = []
    while len(gains) < PATIENCE or np.prod(gains[-PATIENCE:]) < STALLED:
        errors, slopes = problem.linearized(parameters)
        count = len(errors)
        curvature = slopes @ slopes.T / count
        if (warm or len(gains) >= WARM_UP) and len(gains) % DECAY_EVERY == 0:
            decay = _evidence(curvature, problem.decayed, parameters, errors, decay)
        pull = decay * problem.decayed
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
    curvature: Floats, decayed: Floats, parameters: Floats, errors: Floats, decay: float
) -> float:
    """The decay that is the noise's variance over the weights', as far as the rows show them."""
    doubt = np.diag(np.linalg.inv(curvature + np.diag(decay * decayed + LEAST_DECAY)))
    known = max(float(decayed @ (1 - decay * doubt)), 1.0)  # weights that the rows determine
    free = max(len(errors) - known - np.sum(1 - decayed), 1)
    noise = float(errors @ errors) / free
    size = float(decayed @ np.square(parameters)) / known
    return float(np.clip(noise / max(size, LEAST_DECAY) / len(errors), LEAST_DECAY, 1))
