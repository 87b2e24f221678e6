"""Readings that arrive one at a time, cut as a board cuts them."""

from collections import deque
from collections.abc import Sequence
from typing import Any

import numpy as np

from microdelta import data
from microdelta_firmware.model.scaling import Floats, Ints
from microdelta_firmware.model.window import Window
from microdelta_firmware.reference.forward import scale
from microdelta_firmware.reference.window_stream import Runs, moving


class Stream:
    def __init__(self, window: Window, inputs: Sequence[str]) -> None:
        self._window, self._inputs, self._runs = window, inputs, Runs(window)
        self._readings: deque[Floats] = deque(maxlen=window.length)
        self._scaled: deque[Ints] = deque(maxlen=window.trigger.lag + 1)
        self._pushed = 0

    def push(self, reading: Any) -> list[Floats] | None:
        """The X of one recording, if this reading completes one."""
        row = data.readings(reading if hasattr(reading, "keys") else [reading], self._inputs)
        self._scaled.append(scale(self._window.scaling, row)[0])
        self._readings.append(row[0])
        self._pushed += 1
        stretch = self._runs.step(moving(self._window, np.array(self._scaled))[-1])
        if stretch is None:
            return None
        oldest = self._pushed - len(self._readings)
        return [np.array(self._readings)[stretch.start - oldest : stretch.stop - oldest]]
