"""What rounding costs a classifier."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from microdelta.training.activations import Array
from microdelta.training.classes.weights import for_rarity, has_rare
from microdelta_firmware.model.scaling import Floats

BEARABLE = 0.002  # of the rows
BEARABLE_OF_MISTAKES = 0.05  # or this share of those that the float network gets wrong
NEVER_BEARABLE = 0.005
STRICTER_IF_RARE = 4  # the same rows are a far larger share of a rare class
_STEEPNESSES = np.geomspace(0.5, 512, 41)
_CLOSE_CALL = 5  # a lead under this many deviations of the rounding noise
_LEADS = np.arange(0.05, _CLOSE_CALL, 0.1)  # in deviations
_NORMAL = np.exp(-(_LEADS**2) / 2) / np.sum(np.exp(-(_LEADS**2) / 2)) / 2
_OVERTURNED = np.cumsum(_NORMAL[::-1])[::-1] - _NORMAL / 2  # the chance of that, at each lead


def is_bearable(floating: Array, fixed: Array, y: NDArray[Any] | None) -> bool:
    """From both networks' last sums (rows, classes), and the true class numbers if known.

    The few predictions that really change are too noisy a count, so the loss is worked out from
    the close calls, which are many more. Rare classes count as they do in training.
    """
    if floating.shape[1] == 1:  # no call to overturn
        return True
    ranked = np.argsort(floating, axis=1)[:, -2:]
    lead, fixed_lead = (
        np.diff(np.take_along_axis(each, ranked, 1))[:, 0] for each in (floating, fixed)
    )
    noise = float(np.sqrt(np.mean(np.square(fixed_lead - lead))))
    close = lead <= _CLOSE_CALL * noise
    if y is None:  # as far as is known, every change is a mistake
        return bool(close.mean() * _OVERTURNED.mean() <= 2 * BEARABLE)
    weights = for_rarity(np.bincount(y))[y]
    first, second = ranked[:, 1] == y, ranked[:, 0] == y
    # An overturned call costs as much as the leader was likelier to be right than the runner-up.
    edge = np.tanh(_steepness(lead[first], lead[second]) * noise * _LEADS / 2)
    loss = np.average(close, weights=weights) * np.mean(_OVERTURNED * edge)
    mistakes = np.average(~first, weights=weights)
    bearable = np.clip(BEARABLE_OF_MISTAKES * mistakes, BEARABLE, NEVER_BEARABLE)
    return bool(loss <= bearable / (STRICTER_IF_RARE if has_rare(weights) else 1))


def _steepness(right: Floats, wrong: Floats) -> float:
    """The log odds on the leader for a lead of 1, from the leads that proved right and wrong."""
    leads = np.concatenate([right, -wrong])
    surprise = np.logaddexp(0, -np.outer(_STEEPNESSES[::-1], leads)).sum(axis=1)
    return float(_STEEPNESSES[::-1][surprise.argmin()])
