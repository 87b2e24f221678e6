"""From a recording to its features, in integers."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from microdelta_firmware.model.scaling import Ints
from microdelta_firmware.model.window import Window
from microdelta_firmware.reference.features import COMPUTE
from microdelta_firmware.reference.features.recording import Recording


def thin(window: Window, recording: NDArray[Any]) -> NDArray[Any]:
    """What a board holds of (readings, channels): evenly spaced pieces, or the last window."""
    count = len(recording)
    if not window.whole or count <= window.length:
        return recording[-window.length :]
    stride = -(-count // (window.length // window.piece))
    kept = (np.arange(0, count, stride)[:, None] + np.arange(window.piece)).ravel()
    return recording.take(kept[kept < count], axis=0)


def features(window: Window, readings: Ints) -> Ints:
    """Scaled readings (..., readings, channels) to (..., features), each within +-2^14."""
    recording = Recording(readings)
    return np.concatenate([COMPUTE[type(kind)](kind, recording) for kind in window.kinds], axis=-1)
