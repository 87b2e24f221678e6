"""Teaching a label."""

from typing import Any

from udelta import ops
from udelta.model import Model


class Part(Model):
    def _start(self, record: dict[str, Any]) -> None:
        self._learn = self._alone(self._read_and_change)

    def _teach(self, operation: int, reading: Any, wanted: Any) -> None:
        if self._converts:
            reading = self._take(reading)
        number = self._learned.numbers.get(wanted)
        if number is not None:
            self._teach_class(operation + ops.ARGUMENT * number, reading)
        else:
            # One after the other: an import within an import needs more stack than a thread has.
            from udelta.labels import find_label
            from udelta.new_labels import teach

            teach(self, operation, reading, wanted, find_label)

    def _teach_class(self, operation: int, reading: Any) -> None:
        while result := self._learn(operation, reading):
            reading = self._mended(reading, result)
