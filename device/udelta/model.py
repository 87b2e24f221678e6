"""A model that predicts. This is all that stays in RAM for one that cannot learn."""

import gc
import sys
from array import array
from collections.abc import Callable
from typing import Any

from udelta import ops


def load(
    name: str,
    rate: float | None = None,
    autosave_s: float | None = None,
    min_confidence: float = 0,
) -> Any:
    """The model as it last saved itself, else as it was deployed."""
    # Collecting often keeps what lasts packed together, and so the free heap in one piece.
    threshold: Any = getattr(gc, "threshold", int)  # SAMD firmware has none
    usual = threshold()
    threshold(4096)
    try:
        return borrow("load", name, rate, autosave_s, min_confidence)
    finally:
        threshold(usual)


def borrow(function: str, *arguments: Any) -> Any:
    """Call a function of loading.py or saving.py, and leave their code to the collector.

    On a board they are joined, with the modules that they use, as `storage`.
    """
    name = __name__.replace("model", "storage")
    try:
        return getattr(__import__(name, None, None, (function,)), function)(*arguments)
    finally:
        sys.modules.pop(name, None)  # and the package, which is this name less ".model", has it too
        sys.modules[__name__[:-6]].storage = None  # type: ignore[attr-defined]


class Model:
    """A reading is a list, a tuple or an array, in the sensor's own units."""

    _guard: Any = None  # see guard.py
    _autosave_ms = 0
    _least = 0  # min_confidence, Q14

    def __init__(
        self, record: dict[str, Any], run: Callable[[bytearray, int, Any], int], memory: bytearray
    ) -> None:
        self.backend = record["backend"]
        self.labels: Any = record["labels"] or None
        self._run = run
        self._binds = "contract" in record
        self._memory = memory
        self._inputs = record["inputs"]
        self._values: Any = None if self.labels else array("f", bytes(4 * record["outputs"]))

    def predict(self, reading: Any) -> Any:
        """A label, or None under `min_confidence`. For regression, a float or a list of them."""
        result = self._run(self._memory, ops.PREDICT, reading)
        if result < 0:
            result = self._again(ops.PREDICT, reading, result)
        return self._answer(result)

    def predict_into(self, reading: Any, out: Any) -> None:
        """Write a regression's outputs into `out`, an array('f'), with no allocation."""
        self._read(reading)
        self._run(self._memory, ops.INFER, None)
        result = ops.WRONG_TYPE if self.labels else self._run(self._memory, ops.RESULT, out)
        if result < 0:
            self._again(ops.RESULT, out, result)
        if self._autosave_ms:
            self._autosave()

    @property
    def confidence(self) -> float | None:
        """How sure the last prediction was, 0 to 1; None for regression."""
        return self._run(self._memory, ops.CONFIDENCE, None) / 16384 if self.labels else None

    @property
    def min_confidence(self) -> float:
        return self._least / 16384

    @min_confidence.setter
    def min_confidence(self, least: float) -> None:
        if not 0 <= least <= 1 or (least and not self.labels):
            raise ValueError("min_confidence is 0 to 1, and for classes only.")
        self._least = -int(-least * 16384 // 1)
        run: Any = self._run
        memory, labels = self._memory, self.labels

        # Where there is only a label to look up, a closure saves 40 us on a Pico, and machine code
        # that does the same 12 more. With one more variable, calling the closure would allocate.
        def predict(reading: Any) -> Any:
            number = run(memory, ops.PREDICT, reading)
            return labels[number] if number >= 0 else Model.predict(self, reading)

        native = self.backend == "native" and self._binds and not self._guard
        self.predict = run((memory, labels, predict)) if native else predict  # type: ignore[method-assign]
        if least or self._autosave_ms or not labels or type(self).predict is not Model.predict:
            del self.predict

    def _read(self, reading: Any) -> None:
        """Make this reading the kernel's present input."""
        result = self._run(self._memory, ops.READ, reading)
        if result < 0:
            self._again(ops.READ, reading, result)

    def _answer(self, number: int) -> Any:
        """What `predict` returns, after the kernel has predicted."""
        if self._autosave_ms:
            self._autosave()
        if self._least and self._run(self._memory, ops.CONFIDENCE, None) < self._least:
            return None
        if self.labels:
            return self.labels[number]
        values = self._values
        self._run(self._memory, ops.RESULT, values)
        return values[0] if len(values) == 1 else list(values)

    def _again(self, operation: int, data: Any, refusal: int) -> int:
        """The kernel has refused `data`: try it as a list, or raise the reason."""
        from udelta.refusals import again

        return again(self, operation, data, refusal)

    def __getattr__(self, name: str) -> Any:
        from udelta.refusals import stand_in

        return stand_in(name)
