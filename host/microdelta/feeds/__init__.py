"""What the host does differently for each front end."""

from microdelta.feeds.base import Feed
from microdelta.feeds.lagged import LagFeed
from microdelta.feeds.rows import RowFeed
from microdelta.feeds.windowed import WindowFeed
from microdelta_firmware.model.fronts import Front, Lagged, Row, Windowed

FEEDS: dict[type[Front], type[Feed]] = {Row: RowFeed, Windowed: WindowFeed, Lagged: LagFeed}
