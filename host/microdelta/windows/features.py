"""Many recordings' features at once."""

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np

from microdelta import data
from microdelta.windows.cutting import cut, in_columns, is_one_recording
from microdelta_firmware.errors import MicrodeltaError
from microdelta_firmware.model.scaling import Floats, Ints
from microdelta_firmware.model.window import MAX_CHANNELS, MIN_LENGTH, Window
from microdelta_firmware.reference import window as reference
from microdelta_firmware.reference.forward import scale

BATCH_VALUES = 1 << 16  # readings * channels; stays in the processor's cache


def rows(window: Window, recordings: Any, inputs: Sequence[str] | None = None) -> Floats:
    """Features (recordings, features), from what `held` takes."""
    kept = held(window, recordings, inputs)
    table = np.empty((len(kept), window.features))
    for numbers, readings in batches(window, kept):
        table[numbers] = reference.features(window, readings)
    return table


def held(window: Window, recordings: Any, inputs: Sequence[str] | None = None) -> list[Floats]:
    """Each of a sequence of recordings (readings, channels), checked, as a board would hold it.

    One recording on its own is cut as in training. Data frames are matched to `inputs` by name.
    """
    names = inputs or [f"channel {number}" for number in range(window.channels)]
    if is_one_recording(recordings, widest=1 if window.channels == 1 else MAX_CHANNELS):
        recordings = cut(data.from_arrays(data.readings(in_columns(recordings), names)), window).x
    kept = []
    for recording in recordings:
        if not _is_plain(recording, window.channels):
            recording = data.readings(in_columns(recording), names)
        if len(recording) < (needed := MIN_LENGTH if window.whole else window.length):
            raise MicrodeltaError(
                f"A recording has {len(recording):,} readings, and this model needs {needed:,}."
            )
        kept.append(reference.thin(window, recording))
    return kept


def _is_plain(recording: Any, channels: int) -> bool:
    return (
        isinstance(recording, np.ndarray)
        and recording.dtype.kind in "iuf"
        and recording.shape[1:] == (channels,)
    )


def batches(window: Window, recordings: Sequence[Floats]) -> Iterator[tuple[Ints, Ints]]:
    """Recordings of one length together: their numbers, and (batch, readings, channels) scaled."""
    lengths = np.array([len(recording) for recording in recordings])
    for length in np.unique(lengths):
        numbers = np.flatnonzero(lengths == length)
        size = max(BATCH_VALUES // (length * window.channels), 1)
        for batch in np.split(numbers, range(size, len(numbers), size)):
            yield batch, scale(window.scaling, np.array([recordings[n] for n in batch]))
