"""Recordings, each of which becomes a row of features."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from microdelta import windows
from microdelta.data import Dataset
from microdelta.data.select import frames
from microdelta.feeds.base import Feed, TimedCall
from microdelta.windows.features import held
from microdelta.windows.stream import Stream
from microdelta_firmware.model.fronts import Windowed
from microdelta_firmware.model.scaling import Floats
from microdelta_firmware.model.window import MIN_LENGTH

_PUSHED = 17  # different readings: a prime, so that they never look like rest


@dataclass(frozen=True)
class WindowFeed(Feed):
    SAMPLES = "windows"
    KEEPS_LINES = False

    front: Windowed

    def samples(self, dataset: Dataset) -> Dataset:
        return windows.cut(dataset, self.front.window)

    def rows(self, X: Any) -> Floats:
        frames.check(X, self.inputs, self.conventions, "X")
        for recording in self.for_board(X) if self.missing else ():
            self.refuse_missing(recording, "X")
        return windows.rows(self.front.window, X, self.inputs)

    def feature_names(self) -> tuple[str, ...]:
        return self.front.window.feature_names(self.inputs)

    def for_board(self, X: Any) -> NDArray[Any]:
        """(samples,) of recordings, as a board would hold them."""
        frames.check(X, self.inputs, self.conventions, "X")
        recordings = held(self.front.window, X, self.inputs)
        return np.fromiter(recordings, object, len(recordings))

    def examples(self, random: np.random.Generator) -> NDArray[Any]:
        window = self.front.window
        # A model of whole recordings has room for twice the longest that it was trained on.
        length = max(window.length // 2, MIN_LENGTH) if window.whole else window.length
        return self.random_readings(length, random)[np.newaxis]

    def timed_calls(self, random: np.random.Generator) -> dict[str, TimedCall]:
        window, readings = self.front.window, self.random_readings(_PUSHED, random)
        calls = {"push_us": TimedCall("push", readings, least=2 * max(window.length, window.hop))}
        if not window.whole:
            calls["window_us"] = TimedCall("predict", np.empty((1, 0)))
        return calls

    def stream(self) -> Callable[[Any], Any]:
        return Stream(self.front.window, self.inputs).push
