"""Recordings, each of which becomes a row of features."""

from dataclasses import dataclass
from typing import Any

from microdelta import windows
from microdelta.data import Dataset
from microdelta.feeds.base import Feed
from microdelta_firmware.model.fronts import Windowed
from microdelta_firmware.model.scaling import Floats


@dataclass(frozen=True)
class WindowFeed(Feed):
    SAMPLES = "windows"
    KEEPS_LINES = False

    front: Windowed

    def samples(self, dataset: Dataset) -> Dataset:
        return windows.cut(dataset, self.front.window)

    def rows(self, X: Any) -> Floats:
        return windows.rows(self.front.window, X, self.inputs)
