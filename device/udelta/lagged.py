"""The front end that keeps the last few readings and outputs. The kernel holds them."""

from typing import Any

from udelta import ops
from udelta.model import Model


class Part(Model):
    """Each `predict` is the next row. It takes its own last output as true, unless told."""

    _remembers = True

    def _start(self, record: dict[str, Any]) -> None:
        self._lone_output: list[Any] = [0]

    def observe(self, measured: Any) -> None:
        """Give the measured output, or a row of them, in place of the last prediction."""
        if type(measured) is float or type(measured) is int:
            self._lone_output[0] = measured
            measured = self._lone_output
        result = self._ask(ops.OBSERVE, measured)
        while result < 0:
            from udelta.refusals import mended

            measured = mended("target", measured, len(self._values), result)
            result = self._ask(ops.OBSERVE, measured)

    def restart(self) -> None:
        """Forget the history, as after a gap in the readings."""
        self._ask(ops.RESTART, None)
