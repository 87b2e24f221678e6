"""One reading at a time."""

from typing import Any

from microdelta import data
from microdelta.feeds.base import Feed
from microdelta_firmware.model.scaling import Floats


class RowFeed(Feed):
    SAMPLES = "rows"

    def rows(self, X: Any) -> Floats:
        return data.readings(X, self.inputs, self.conventions)
