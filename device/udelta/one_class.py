"""The head that answers True for an anomaly."""

from typing import Any

from udelta import ops
from udelta.model import Model


class Part(Model):
    def _start(self, record: dict[str, Any]) -> None:
        self._names = record["names"]

    @property
    def score(self) -> float:
        """How strange the last reading was, with 1 at the threshold; 0 until it is ready."""
        return self._ask(ops.SCORE, None) / ops.ONE

    @property
    def ready(self) -> bool:
        """Whether it has learned enough to raise alarms."""
        return not self._ask(ops.WAITING, None)

    @property
    def unusual(self) -> str:
        """The input, or the window's feature, that was farthest from normal in the last reading."""
        return self._names[self._ask(ops.UNUSUAL, None)]

    def restart(self) -> None:
        """Forget the running mean of the windows so far, as after a gap in the readings."""
        self._ask(ops.RESTART, None)

    def _infer(self, _: int) -> int:
        return self._run(self._memory, ops.INFER, None)

    def _answer(self, result: int) -> bool:
        return result == 1
