"""Fitting a window to the training recordings: its scaling, its features and its trigger."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray

from microdelta.data.dataset import Dataset
from microdelta.training.validation import split
from microdelta.windows import bands, triggers
from microdelta.windows.cutting import cut_every
from microdelta.windows.features import held, rows
from microdelta.windows.variants import variants
from microdelta_firmware.errors import MicrodeltaError
from microdelta_firmware.model.scaling import Floats, Ints, Scaling
from microdelta_firmware.model.window import (
    MAX_LENGTH,
    MIN_LENGTH,
    READING_HIGH,
    Window,
    check_window,
)
from microdelta_firmware.reference.forward import scale

PARTS = 6
HEADROOM = 2  # a board takes readings, and whole recordings, this far beyond those seen
MAX_HELD = 8192  # readings * channels of a whole recording; a board keeps each in 4 bytes
SAMPLE_WINDOWS = 600  # enough to choose features on
SAMPLE_VALUES = 1 << 20
FOLDS = 3
RIDGE = 0.1
CLEARLY_BETTER = 0.8  # of the default features' validation error
NO_BANDS = np.empty((0, 3), np.int64)


@dataclass(frozen=True, eq=False)
class Plan:
    window: Window
    dataset: Dataset  # a row of features for each window
    overlap: int  # rows of one recording that are at most this far apart share readings
    variants: Floats  # (rows, variants, features), of each row's recording cut in other ways

    def lessons(self, numbers: Ints) -> Dataset:
        """These rows of the dataset with their variants: to train on, and never to score on."""
        x = np.concatenate([self.dataset.x[numbers, None], self.variants[numbers]], axis=1)
        repeated = self.dataset.take(np.repeat(numbers, x.shape[1]))
        return replace(repeated, x=x.reshape(len(repeated), -1))


def plan(dataset: Dataset, size: int | str, hop: int | None = None) -> Plan:
    """For windows of `size` readings, end to end by default, or "file" for whole recordings."""
    if isinstance(size, str):
        if size != "file" or hop is not None:
            raise MicrodeltaError("--window is a number, with or without --hop, or `file` alone.")
        length, hop = MIN_LENGTH, 0
    elif hop is not None and hop < 1:
        raise MicrodeltaError(f"A hop is at least 1 reading, not {hop}. Change --hop.")
    else:
        length, hop = size, hop or size
    channels = len(dataset.inputs)
    check_window(length, hop, channels)
    windows = cut_every(dataset, length, hop)
    _check_classes(windows, length)
    if not hop:
        longest = max(map(len, windows.x))
        length = min(HEADROOM * longest, MAX_LENGTH, MAX_HELD // channels)
    window = Window(
        _scaling(dataset.x), length, hop, PARTS, channels > 1, NO_BANDS, triggers.NEVER_RESTS
    )
    overlap = (length - 1) // hop if hop else 0

    # Bands picked with the validation rows in view would flatter their score.
    parts = split(replace(windows, x=np.empty((len(windows), 0))), overlap)
    seen = windows if parts is None else windows.take(parts.training)
    window = _choose_features(window, *_sample(window, seen, overlap))
    sample, scaled = _sample(window, windows, overlap)
    if window.whole:
        trigger = triggers.for_gestures(scaled, None if sample.labels is None else sample.answers)
    else:
        trigger = triggers.for_windows(scaled)
    window = replace(window, trigger=trigger)
    names = window.feature_names(dataset.inputs)
    table = replace(windows, x=rows(window, windows.x), inputs=names)
    if window.whole and windows.labels is not None:
        return Plan(window, table, overlap, variants(window, list(windows.x)))
    return Plan(window, table, overlap, np.empty((len(table), 0, window.features)))


def _check_classes(windows: Dataset, length: int) -> None:
    if windows.labels is not None and windows.y is not None:
        for number in np.setdiff1d(np.arange(len(windows.labels)), windows.y):
            raise MicrodeltaError(
                f"No recording of {windows.labels[number]!r} has {length:,} readings in a row. "
                "Record it for longer, or use a smaller --window."
            )


def _scaling(readings: Floats) -> Scaling:
    """Each channel's usual range with room to spare. A rare glitch saturates."""
    low, high = np.percentile(readings[:: len(readings) // SAMPLE_VALUES + 1], [0.1, 99.9], axis=0)
    extent = np.where(high > low, high - low, np.ptp(readings, axis=0))
    step = HEADROOM * np.where(extent > 0, extent, 1) / READING_HIGH
    return Scaling.around((low + high - step * READING_HIGH) / 2, step, 0, READING_HIGH)


def _sample(window: Window, windows: Dataset, overlap: int) -> tuple[Dataset, list[Ints]]:
    """Windows that share no readings, spread evenly over each class; and their scaled readings."""
    classes = _classes(windows)
    most = min(SAMPLE_WINDOWS, SAMPLE_VALUES // (window.length * window.channels))
    share = max(most // (int(classes.max()) + 1), 2 * FOLDS)
    members = (np.flatnonzero(classes == number) for number in np.unique(classes))
    picked = [each[:: max(overlap + 1, -(-len(each) // share))] for each in members]
    sample = windows.take(np.concatenate(picked))
    return sample, [scale(window.scaling, recording) for recording in held(window, sample.x)]


def _classes(windows: Dataset) -> Ints:
    if windows.labels is None or windows.y is None:
        return np.zeros(len(windows), np.int64)
    return windows.y


def _choose_features(window: Window, sample: Dataset, scaled: Sequence[Ints]) -> Window:
    """Keep the features that suit motion, unless others do clearly better on held-out windows."""
    assert sample.y is not None
    wanted = _standard(sample.y) if sample.labels is None else np.eye(len(sample.labels))[sample.y]
    plain = replace(window, parts=0, paired=False)
    tables = {each: rows(each, sample.x) for each in (window, plain)}
    all_bands, levels = bands.candidates(scaled)
    options = [(window, False), (plain, False), (plain, True), (window, True)]
    errors = np.zeros(len(options))
    # Each fold is a stretch of each class, and its bands are chosen without it.
    classes = _classes(sample)
    folds = (np.arange(len(classes)) - np.searchsorted(classes, classes)) * FOLDS
    folds //= np.bincount(classes)[classes]
    for fold in np.unique(folds) if folds.any() else ():
        fitting = folds != fold
        chosen = levels[:, bands.choose(levels[fitting], wanted[fitting], window.channels)]
        for index, (option, banded) in enumerate(options):
            table = np.hstack([tables[option], chosen]) if banded else tables[option]
            errors[index] += _held_out_error(_standard(table), wanted, fitting)
    errors[0] *= CLEARLY_BETTER
    option, banded = options[errors.argmin()]
    if not banded:
        return option
    return replace(option, bands=all_bands[bands.choose(levels, wanted, window.channels)])


def _standard(table: Floats) -> Floats:
    result: Floats = (table - table.mean(axis=0)) / (table.std(axis=0) + 1e-30)
    return result


def _held_out_error(table: Floats, wanted: Floats, fitting: NDArray[np.bool_]) -> float:
    """The squared error of a kernel ridge regression on the rows that it was not fitted to.

    It stands in for the network: not linear either, and fitted in one step.
    """
    squares = np.sum(table**2, axis=1)
    distances = squares[:, None] + squares[fitting] - 2 * table @ table[fitting].T
    kernel = np.exp(-distances / (2 * table.shape[1]))
    wanted = wanted - wanted[fitting].mean(axis=0)
    weights = np.linalg.solve(kernel[fitting] + RIDGE * np.eye(kernel.shape[1]), wanted[fitting])
    return float(np.sum((kernel[~fitting] @ weights - wanted[~fitting]) ** 2))
