"""Readings in the order that they were taken, each of which becomes a row with its past."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from microdelta import data, scores
from microdelta.data import Dataset
from microdelta.feeds.base import Feed
from microdelta.free_running import answers, free_rows
from microdelta.tasks.answers import quantities
from microdelta.training.quantities.lag_table import lag_table, starts
from microdelta_firmware.model.fronts import Lagged
from microdelta_firmware.model.scaling import Floats, Ints
from microdelta_firmware.reference.lags import whole_rows

BLOCK = 4096  # rows, which stay in the cache


@dataclass(frozen=True)
class LagFeed(Feed):
    """X is one unbroken recording, or an array of whole rows."""

    SAMPLES = "rows"

    front: Lagged

    def samples(self, dataset: Dataset) -> Dataset:
        if dataset.y is not None:
            return lag_table(self.front.lags, dataset)
        return replace(dataset, x=self._from_rest(dataset.x, dataset.recording))

    def rows(self, X: Any) -> Floats:
        """With no outputs measured, the model runs on its own."""
        if self._is_whole(X):
            return data.readings(X, self._names)
        x = self.readings(X)
        return self._from_rest(x, np.zeros(len(x), np.int64))

    def measured(self, X: Any, y: Any) -> Any:
        if self._is_whole(X):
            return X
        x = self.readings(X)
        recording, rest = np.zeros(len(x), np.int64), self.front.targets.center
        return whole_rows(self.front.lags, x, self._targets(y, len(x)), recording, rest)

    def scored(self, X: Any, y: Any) -> tuple[Any, Any]:
        if self._is_whole(X):
            return X, y
        whole, first = self.measured(X, y), self.front.lags.count
        return whole[first:], self._targets(y, len(whole))[first:]

    def figures(self, X: Any, y: Any) -> dict[str, Any]:
        return {"simulation_rmse": scores.rmse(self.simulated(X, y), self._targets(y, len(X)))}

    def simulated(self, whole: Floats, y: Any) -> Floats:
        """The outputs, (rows, targets), of a model that is given only each recording's start."""
        lags = self.front.lags
        begin = starts(lags, whole, self._targets(y, len(whole)))
        learner = self.learner()
        blocks = np.array_split(free_rows(learner, lags, whole, begin), 1 + len(whole) // BLOCK)
        return np.concatenate([answers(learner, block) for block in blocks])

    @property
    def _names(self) -> tuple[str, ...]:
        return self.front.input_names([*self.inputs, *self.targets])

    def _targets(self, y: Any, rows: int) -> Floats:
        return quantities(y, rows, self.targets)

    def _is_whole(self, X: Any) -> bool:
        return isinstance(X, np.ndarray) and X.shape[1:] == (self.front.lags.width,)

    def _from_rest(self, x: Floats, recording: Ints) -> Floats:
        lags, rest = self.front.lags, self.front.targets.center
        whole = whole_rows(lags, x, np.zeros((len(x), lags.targets)), recording, rest)
        return free_rows(self.learner(), lags, whole, np.diff(recording, prepend=-1) != 0)
