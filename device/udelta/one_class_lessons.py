"""Teaching that a reading is normal."""

from typing import Any

from udelta import ops
from udelta.model import Model


class Part(Model):
    def _start(self, record: dict[str, Any]) -> None:
        self._learn = self._alone(self._read_and_change)

    def learn(self, reading: Any = None) -> None:
        """This too is normal. For a window model, None stands for the current window."""
        if self._converts:
            reading = self._take(reading)
        while result := self._learn(ops.LEARN, reading):
            reading = self._mended(reading, result)
        if self._autosave_ms:
            self._autosave()

    def accumulate(self, *_: Any) -> None:
        raise ValueError("A one-class model has no weights to gather changes for. Use learn.")
