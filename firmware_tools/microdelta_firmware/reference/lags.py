"""The whole rows that a board's history makes, in the user's units."""

from collections.abc import Callable

import numpy as np
from numpy.typing import NDArray

from microdelta_firmware.model.lags import Lags
from microdelta_firmware.model.scaling import Floats, Ints


def whole_rows(lags: Lags, x: Floats, y: Floats, recording: Ints, rest: Floats) -> Floats:
    """With each y measured. Before a recording, inputs are as at its start, targets at `rest`."""
    rows, first = np.arange(len(x)), np.searchsorted(recording, recording)
    values = np.hstack([x, y])
    whole = np.empty((len(x), lags.width))
    for column, (channel, age) in enumerate(zip(lags.channel, lags.age, strict=True)):
        whole[:, column] = values[np.maximum(rows - age, first), channel]
        if channel >= lags.inputs:
            whole[rows - age < first, column] = rest[channel - lags.inputs]
    return whole


def run_free(
    lags: Lags, predict: Callable[[Floats], Floats], whole: Floats, starts: NDArray[np.bool_]
) -> Floats:
    """The rows, with the targets' past replaced by what `predict` gave since the last start."""
    whole, past = whole.copy(), lags.past
    first = np.flatnonzero(starts)
    lengths = np.diff(first, append=len(whole))
    first, lengths = first[np.argsort(-lengths)], -np.sort(-lengths)
    # All the stretches are run side by side. Those that are still going come first.
    going = np.searchsorted(-lengths, -np.arange(1, lengths.max(initial=0)))
    for step, count in enumerate(going.tolist()):
        rows = first[:count] + step
        now = whole[rows]
        later = np.empty((count, lags.targets * lags.count))
        later[:, 1:] = now[:, past.start : -1]
        later[:, :: lags.count] = predict(now)
        whole[rows + 1, past] = later
    return whole
