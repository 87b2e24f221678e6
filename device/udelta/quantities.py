"""The head that answers with numbers."""

from array import array
from typing import Any

from udelta import ops
from udelta.model import Model


class Part(Model):
    def _start(self, record: dict[str, Any]) -> None:
        self._values = array("f", [0] * record["outputs"])
        self._buffers.append(self._values)
        self._form: Any = max if len(self._values) == 1 else list  # a lone value is given bare
        self._fill_if = (_passed_on, self._fill)
        self._predict_into = self._alone(self._read_and_fill)

    def predict_into(self, reading: Any, out: Any) -> None:
        """Write the outputs into `out`, an array('f'), with no allocation."""
        if self._converts:
            reading = self._take(reading)
        result = self._predict_into(reading, out)
        while result < 0:
            reading = self._mended(reading, result)
            result = self._predict_into(reading, out)
        if result:
            from udelta.refusals import wrong_out

            wrong_out(len(self._values), -result)
        if self._autosave_ms:
            self._autosave()

    def _bind(self) -> None:
        self._infer_if = (int, self._infer_if_sure if self._least else self._infer)
        Model._bind(self)

    def _infer_if_sure(self, _: int) -> Any:
        answers = (self._infer(0), ops.NO_ANSWER)
        return answers[self._run(self._memory, ops.CONFIDENCE, None) < self._least]

    def _infer(self, _: int) -> Any:
        self._run(self._memory, ops.INFER, None)
        self._run(self._memory, ops.RESULT, self._values)
        return self._form(self._values)

    def _read_and_fill(self, reading: Any, out: Any) -> int:
        """Gives the reading's refusal, or minus that of `out`."""
        result = self._read(reading)
        return self._fill_if[result == 0](result, out)

    def _fill(self, _: int, out: Any) -> int:
        self._run(self._memory, ops.INFER, None)
        return -self._run(self._memory, ops.RESULT, out)


def _passed_on(refusal: int, _: Any) -> int:
    return refusal
