"""Timing a model on a board, as its own program would call it."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from microdelta.board.remote import Remote
from microdelta.board.rows import to_bytes
from microdelta.model import Model
from microdelta.reference.forward import unscale
from microdelta_firmware.scaling import Scaling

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
    ram_bytes: int  # heap held after `import udelta` and loading
    flash_bytes: int  # this model's files


def measure(remote: Remote, model: Model, name: str | None) -> Timing:
    stored = remote.open(model, name)
    remote.unload()
    ram_bytes = remote.load(stored.record)
    network, window = model.network, model.network.window
    random = np.random.default_rng(0)
    if window:
        readings = _random_rows(window.scaling, window.length, random).reshape(1, -1)
    else:
        readings = _random_rows(network.inputs, READINGS, random)

    def time(method: str, code: str, rows: NDArray[Any], lessons: Any = None) -> float:
        data = to_bytes(rows, code or "f")
        lessons = lessons or [None] * len(rows)
        spent = remote.ask("time", method, code, len(data) // len(rows), lessons, data=data)
        return round(max(float(spent), 0), 2)

    if network.targets is None:
        lessons: list[Any] = [*(model.labels or ())] * len(readings)
    else:
        lessons = _random_rows(network.targets, len(readings), random).tolist()
    return Timing(
        remote.describe().backend,
        time("predict", "h", np.clip(readings, -32768, 32767)),
        time("predict", "f", readings),
        None if window else time("predict", "", readings),
        time("learn", "f", readings, lessons[: len(readings)]) if network.learning else None,
        time("push", "f", readings.reshape(window.length, -1)[:16]) if window else None,
        ram_bytes,
        sum(stored.sizes.values()),
    )


def _random_rows(scaling: Scaling, count: int, random: np.random.Generator) -> NDArray[Any]:
    """Values from the middle half of each column's range, in its own units."""
    scaled = random.integers(scaling.low // 2, scaling.high // 2 + 1, (count, len(scaling)))
    return unscale(scaling, scaled)
