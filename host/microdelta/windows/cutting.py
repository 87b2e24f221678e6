"""From a row for each reading to a row for each window."""

from dataclasses import replace
from typing import Any

import numpy as np

from microdelta import data
from microdelta.data.dataset import Dataset
from microdelta.data.select.normal import ANOMALY
from microdelta_firmware.errors import MicrodeltaError
from microdelta_firmware.model.scaling import Ints
from microdelta_firmware.model.window import MAX_CHANNELS, MIN_LENGTH, Window


def cut(dataset: Dataset, window: Window | None) -> Dataset:
    """The rows that a model with this window takes; with none, the dataset as it is."""
    return dataset if window is None else cut_every(dataset, window.length, window.hop)


def cut_every(dataset: Dataset, length: int, hop: int) -> Dataset:
    """Windows of `length` readings at each `hop`, or whole recordings if that is 0.

    In the result, `x` is a 1-D array of arrays (readings, channels), and a window's answer is
    that of its last reading.
    """
    starts, ends = _stretches(dataset)
    sizes, needed, notes = ends - starts, length if hop else MIN_LENGTH, dataset.notes
    usable = sizes >= needed
    if not usable.any():
        raise MicrodeltaError(
            f"A window takes {needed:,} readings in a row, and the longest stretch within one "
            f"recording and one label has {sizes.max():,}. "
            "Record for longer, or train with a smaller --window."
        )
    if short := int(np.sum(~usable)):
        notes += (f"Left out {short:,} of {len(sizes):,} recordings: under {needed:,} readings.",)
    starts, ends = starts[usable], ends[usable]
    if hop:
        counts = (ends - starts - length) // hop + 1
        place = np.arange(counts.sum()) - np.repeat(np.cumsum(counts) - counts, counts)
        starts = np.repeat(starts, counts) + place * hop
        ends = starts + length
    views = (dataset.x[start:end] for start, end in zip(starts, ends, strict=True))
    return replace(dataset.take(ends - 1), x=np.fromiter(views, object, len(ends)), notes=notes)


def _stretches(dataset: Dataset) -> tuple[Ints, Ints]:
    """The start and end of each run of readings with one recording and one label."""
    changes = np.diff(dataset.recording) != 0
    if dataset.labels is not None and dataset.y is not None:
        changes |= np.diff(dataset.y) != 0
    edges = np.concatenate([[0], np.flatnonzero(changes) + 1, [len(dataset)]])
    return edges[:-1], edges[1:]


def is_one_recording(readings: Any, widest: int) -> bool:
    """Whether this is a sequence of readings, and not of recordings.

    Rows that are ragged, or wider than any reading, are recordings of one channel.
    """
    if hasattr(readings, "columns") or not hasattr(readings, "__len__"):
        return True
    first: Any = next(iter(readings), [[]])
    if np.ndim(first) != 1:
        return np.ndim(first) == 0
    regular = isinstance(readings, np.ndarray) and readings.ndim == 2
    return len(first) <= widest and (regular or len(set(map(np.size, readings))) == 1)


def in_columns(recording: Any) -> Any:
    """One channel's bare values as (readings, 1); anything else as it is."""
    if hasattr(recording, "columns") or not hasattr(recording, "__len__"):
        return recording
    bare = np.ndim(next(iter(recording), [])) == 0
    return np.asarray(recording)[:, None] if bare else recording


def from_recordings(recordings: Any, y: Any, *, task: str | None = None) -> Dataset:
    """Uncut readings, from recordings with an answer each, or one with an answer per reading."""
    if is_one_recording(recordings, MAX_CHANNELS):
        return data.from_arrays(in_columns(recordings), y, task=task)
    recordings = [*map(in_columns, recordings)]
    if y is None:
        y = np.zeros(len(recordings)) if task == ANOMALY else ()
    if len(recordings) != len(y) or not len(y):
        raise MicrodeltaError(
            f"There are {len(recordings):,} recordings and {len(y):,} answers. "
            "Give one answer for each recording."
        )
    inputs = data.from_arrays(recordings[0]).inputs
    parts = [data.readings(recording, inputs) for recording in recordings]
    # The answers are read beside each recording's first reading, then spread over the rest.
    firsts = data.from_arrays(np.array([part[0] for part in parts]), y, task=task, inputs=inputs)
    number = np.repeat(np.arange(len(parts)), [len(part) for part in parts])
    return replace(firsts.take(number), x=np.concatenate(parts), recording=number)
