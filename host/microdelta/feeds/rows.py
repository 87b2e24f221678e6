"""One reading at a time."""

from typing import Any

from microdelta.feeds.base import Feed
from microdelta_firmware.model.scaling import Floats


class RowFeed(Feed):
    SAMPLES = "rows"

    def rows(self, X: Any) -> Floats:
        return self.readings(X)
