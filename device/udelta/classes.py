"""The head that answers with a label."""

from typing import Any

from udelta import ops
from udelta.model import Model


class Part(Model):
    def _start(self, record: dict[str, Any]) -> None:
        self.labels = record["labels"]

    def probabilities(self, out: Any) -> Any:
        """Write each label's, for the last prediction, into an array('f'). No allocation."""
        result = self._ask(ops.PROBABILITIES, out)
        if result < 0:
            from udelta.refusals import unfilled

            unfilled(self, ops.PROBABILITIES, len(self.labels), result)
        return out

    def _bind(self) -> None:
        self._infer_if = (int, self._infer_if_sure if self._least else self._infer)
        Model._bind(self)

    def _infer(self, _: int) -> int:
        return self._run(self._memory, ops.INFER, None)

    def _infer_if_sure(self, _: int) -> int:
        number = self._run(self._memory, ops.INFER, None)
        unsure = self._run(self._memory, ops.CONFIDENCE, None) < self._least
        return number + unsure * (ops.NO_ANSWER - number)

    def _answer(self, result: int) -> Any:
        return self.labels[result]
