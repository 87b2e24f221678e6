"""Front ends. Each has a twin in compiler/kernel/fronts and one in the host's feeds."""

from microdelta_firmware.model.fronts.base import Front
from microdelta_firmware.model.fronts.lagged import Lagged
from microdelta_firmware.model.fronts.row import Row
from microdelta_firmware.model.fronts.windowed import Windowed

__all__ = ["FRONTS", "Front", "Lagged", "Row", "Windowed"]

FRONTS: tuple[type[Front], ...] = (Row, Windowed, Lagged)
