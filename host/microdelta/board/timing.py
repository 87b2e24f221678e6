"""Timing a model on a board, as its own program would call it."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from microdelta.board.remote import Remote
from microdelta.board.rows import as_type
from microdelta.model import Model
from microdelta_firmware.model.heads import Quantities
from microdelta_firmware.model.scaling import Scaling
from microdelta_firmware.model.window import MIN_LENGTH
from microdelta_firmware.reference.forward import unscale

READINGS = 4  # different ones, taken in turn


@dataclass(frozen=True)
class Timing:
    """Microseconds per call, on random readings. A window model is given whole recordings."""

    backend: str
    predict_us: float  # for an array('h')
    predict_float_us: float  # for an array('f')
    predict_list_us: float | None  # for a list of floats; None for a window model
    learn_us: float | None  # None for a model that cannot learn
    push_us: float | None  # a window model's mean, with the predictions that pushing sets off
    window_us: float | None  # `predict()` of the current window, if the model has a hop
    ram_bytes: int  # heap held after `import udelta` and loading
    flash_bytes: int  # this model's files


def measure(remote: Remote, model: Model, name: str | None) -> Timing:
    stored = remote.open(model, name)
    remote.unload()
    ram_bytes = remote.load(stored.record)
    network, window = model.network, model.network.window
    random = np.random.default_rng(0)

    def time(method: str, code: str, rows: NDArray[Any], lessons: Any = None) -> float:
        data = as_type(rows, code or "f").tobytes()
        least = 2 * max(window.length, window.hop) if window and method == "push" else 1
        command = (method, code, len(data) // len(rows), lessons or [None] * len(rows), least)
        return round(max(float(remote.ask("time", *command, data=data)), 0), 2)

    push_us = window_us = None
    if window is None:
        rows = _random_rows(network.inputs, READINGS, random)
    else:
        push_us = time("push", "f", _random_rows(window.scaling, READINGS**2 + 1, random))
        window_us = None if window.whole else time("predict", "f", np.empty((1, 0)))
        # A model of whole recordings has room for twice the longest that it was trained on.
        length = max(window.length // 2, MIN_LENGTH) if window.whole else window.length
        rows = _random_rows(window.scaling, length, random).reshape(1, -1)
    if not isinstance(network.head, Quantities):
        lessons: list[Any] = [*(model.labels or ())] * len(rows)
    else:
        lessons = _random_rows(network.head.scaling, len(rows), random).tolist()
    return Timing(
        remote.describe().backend,
        time("predict", "h", np.clip(rows, -32768, 32767)),
        time("predict", "f", rows),
        None if window else time("predict", "", rows),
        time("learn", "f", rows, lessons[: len(rows)]) if network.learns else None,
        push_us,
        window_us,
        ram_bytes,
        sum(stored.sizes.values()),
    )


def _random_rows(scaling: Scaling, count: int, random: np.random.Generator) -> NDArray[Any]:
    """Values from the middle half of each column's range, in its own units."""
    scaled = random.integers(scaling.low // 2, scaling.high // 2 + 1, (count, len(scaling)))
    return unscale(scaling, scaled)
