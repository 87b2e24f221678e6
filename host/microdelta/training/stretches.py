"""The stretch at the end of a log, which is what is usually held out."""

import numpy as np
from numpy.typing import NDArray

from microdelta_firmware.model.scaling import Ints

HELD_SHARE = 0.2
RECORDING_SHARES = (0.08, 0.5)  # what may be held out in order to keep recordings whole

Mask = NDArray[np.bool_]


def tail(recording: Ints) -> tuple[Mask, bool]:
    """About the last fifth of the rows, and whether that is whole recordings."""
    rows = len(recording)
    starts = np.flatnonzero(np.diff(recording)) + 1
    shares = 1 - starts / rows
    fitting = (shares >= RECORDING_SHARES[0]) & (shares <= RECORDING_SHARES[1])
    if not fitting.any():
        return np.arange(rows) >= rows - max(1, round(HELD_SHARE * rows)), False
    nearest = np.abs(shares[fitting] - HELD_SHARE).argmin()
    return np.arange(rows) >= starts[fitting][nearest], True


def tail_name(whole: bool) -> str:
    return "the last recordings" if whole else "the last rows"
