"""A recording of a plant, as a table in which each row has its past."""

from dataclasses import replace

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from microdelta.data import Dataset
from microdelta.training.outliers import Bulk
from microdelta.training.stretches import Mask
from microdelta_firmware.errors import MicrodeltaError
from microdelta_firmware.model.lags import Lags
from microdelta_firmware.model.scaling import Floats
from microdelta_firmware.reference.lags import whole_rows


def lag_table(lags: Lags, dataset: Dataset) -> Dataset:
    """The whole rows that have all their past in their own recording."""
    assert dataset.y is not None
    recording = dataset.recording
    known = np.arange(len(dataset)) - np.searchsorted(recording, recording) >= lags.count
    if not known.any():
        raise MicrodeltaError(
            f"With --lags {lags.count} a row needs that many before it, with no gap between, and "
            "no row has them. Give longer recordings, or train with fewer lags."
        )
    x = whole_rows(lags, dataset.x, dataset.y, recording, np.zeros(lags.targets))
    names = lags.names([*dataset.inputs, *dataset.targets])
    return replace(dataset, x=x, inputs=names).take(known)


def starts(lags: Lags, whole: Floats, y: Floats) -> Mask:
    """Which whole rows do not go on from the one before. `y` has each one's targets."""
    older = np.setdiff1d(np.arange(lags.width), lags.newest)
    follows = np.all(whole[1:, older] == whole[:-1, older - 1], axis=1)
    follows &= np.all(whole[1:, lags.newest[lags.inputs :]] == y[:-1], axis=1)
    return np.append(True, ~follows)[: len(whole)]


def without_glitches(dataset: Dataset, lags: int) -> Dataset:
    """A glitch leaves a gap. It is a far input with no effect, or a far target with no cause."""
    assert dataset.y is not None
    inputs, targets = Bulk.of(dataset.x), Bulk.of(dataset.y)
    far_x, far_y = _in_any_column(inputs.far(dataset.x)), _in_any_column(targets.far(dataset.y))
    odd_x = _in_any_column(inputs.outside(dataset.x))
    odd_y = _in_any_column(targets.outside(dataset.y))
    reach = 2 * lags + 1
    has_effect = _any_before((odd_y & ~far_x)[::-1], reach)[::-1]
    has_cause = _any_before(odd_x | (odd_y & ~far_y), reach)
    # An event lasts, and a glitch is alone among its neighbours.
    lasts = np.roll(odd_y, 1) | np.roll(odd_y, -1)
    glitch = (far_x & ~has_effect & ~(odd_y & lasts)) | (far_y & ~(has_cause & lasts))
    if not glitch.any() or glitch.all():
        return dataset
    return replace(dataset, recording=dataset.recording + glitch.cumsum()).take(~glitch)


def _in_any_column(marks: Mask) -> Mask:
    return np.asarray(marks.any(axis=1))


def _any_before(marks: Mask, rows: int) -> Mask:
    """Whether a row, or one of that many before it, is marked."""
    return _in_any_column(sliding_window_view(np.pad(marks, (rows, 0)), rows + 1))
