"""Fitting a window to the training recordings: its scaling, its features and its trigger."""

from dataclasses import dataclass, replace

import numpy as np

from microdelta.data.dataset import Dataset
from microdelta.training.validation import split
from microdelta.windows import menu, triggers
from microdelta.windows.choosing import FOLDS, choose, classes_of
from microdelta.windows.cutting import cut_every
from microdelta.windows.features import held, rows
from microdelta.windows.variants import variants
from microdelta_firmware.errors import MicrodeltaError
from microdelta_firmware.model.features import Statistics
from microdelta_firmware.model.scaling import Floats, Ints, Scaling
from microdelta_firmware.model.window import (
    MAX_LENGTH,
    MIN_LENGTH,
    READING_HIGH,
    Window,
    check_window,
)
from microdelta_firmware.reference.forward import scale

HEADROOM = 2  # a board takes readings, and whole recordings, this far beyond those seen
MAX_HELD = 8192  # readings * channels of a whole recording; a board keeps each in 4 bytes
SAMPLE_WINDOWS = 600  # enough to choose features on
SAMPLE_VALUES = 1 << 20
PIECES_OF_A_SHAPE = 64  # with no frequencies to keep, many short pieces show it best


@dataclass(frozen=True, eq=False)
class Plan:
    window: Window
    dataset: Dataset  # a row of features for each window
    overlap: int  # rows of one recording that are at most this far apart share readings
    variants: Floats  # (rows, variants, features), of made-up recordings like each row's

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
    overlap = (length - 1) // hop if hop else 0
    if not hop:
        longest = max(map(len, windows.x))
        length = min(HEADROOM * longest, MAX_LENGTH, MAX_HELD // channels)
    window = unlabelled(_scaling(dataset.x), length, hop)
    if windows.y is None:
        return _planned(window, windows, overlap)

    # Features picked with the validation rows in view would flatter their score.
    parts = split(replace(windows, x=np.empty((len(windows), 0))), overlap)
    seen = windows if parts is None else windows.take(parts.training)
    window = choose(window, *_sample(window, seen, overlap))
    sample, scaled = _sample(window, windows, overlap)
    if window.whole:
        trigger = triggers.for_gestures(scaled, None if sample.labels is None else sample.answers)
    else:
        trigger = triggers.for_windows(scaled)
    window = replace(window, trigger=trigger)
    if window.whole and all(isinstance(kind, Statistics) for kind in window.kinds):
        window = replace(window, piece=max(window.length // PIECES_OF_A_SHAPE, 1))
    return _planned(window, windows, overlap)


def unlabelled(scaling: Scaling, length: int, hop: int) -> Window:
    """The window for readings that have no answers. It never rests."""
    # Whole recordings are held with headroom. Their pieces are whole frames of any spectrum.
    readings = length if hop else length // HEADROOM
    piece = 1 if hop else min(menu.frame_for(readings), length)
    kinds = menu.unlabelled(readings, len(scaling), fixed=hop > 0)
    return Window(scaling, length, hop, kinds, triggers.NEVER_RESTS, piece)


def _planned(window: Window, windows: Dataset, overlap: int) -> Plan:
    names = window.feature_names(windows.inputs)
    table = replace(windows, x=rows(window, windows.x), inputs=names)
    if windows.labels is not None:
        made_up = variants(window, list(windows.x), table.x, classes_of(windows))
        return Plan(window, table, overlap, made_up)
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
    spare = (np.where(extent > 0, extent, 1) - (high - low)) / 2
    return reading_scaling(low - spare, high + spare)


def reading_scaling(low: Floats, high: Floats) -> Scaling:
    step = HEADROOM * (high - low) / READING_HIGH
    return Scaling.around((low + high - step * READING_HIGH) / 2, step, 0, READING_HIGH)


def _sample(window: Window, windows: Dataset, overlap: int) -> tuple[Dataset, list[Ints]]:
    """Windows that share no readings, spread evenly over each class; and their scaled readings."""
    classes = classes_of(windows)
    readings = min(int(np.mean([len(each) for each in windows.x])), window.length)
    most = min(SAMPLE_WINDOWS, SAMPLE_VALUES // (readings * window.channels))
    share = max(most // (int(classes.max()) + 1), 2 * FOLDS)
    members = (np.flatnonzero(classes == number) for number in np.unique(classes))
    picked = [each[:: max(overlap + 1, -(-len(each) // share))] for each in members]
    sample = windows.take(np.concatenate(picked))
    return sample, [scale(window.scaling, recording) for recording in held(window, sample.x)]
