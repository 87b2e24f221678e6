"""Quantities, as the last layer's scaled outputs."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from microdelta_firmware.model.heads import Quantities
from microdelta_firmware.model.rules import Correcting
from microdelta_firmware.model.scaling import Ints
from microdelta_firmware.reference.correction import CorrectionReference
from microdelta_firmware.reference.forward import activate, clip, scale, unscale
from microdelta_firmware.reference.heads.base import HeadReference, Wanted
from microdelta_firmware.reference.memory import Memory


class QuantitiesReference(HeadReference):
    def __init__(self, memory: Memory) -> None:
        super().__init__(memory)
        head, rule = memory.network.head, memory.network.rule
        assert isinstance(head, Quantities)
        self._scaling = head.scaling
        self.correction = (
            CorrectionReference(memory, rule.correction) if isinstance(rule, Correcting) else None
        )

    def predict(self, x: Ints) -> Ints:
        inputs, total = self.memory.forward(x, self.outputs)
        y = activate(self.last, total)
        return self.in_range(y + self.correction.amount(inputs)) if self.correction else y

    def in_range(self, y: Ints) -> Ints:
        return clip(y, self._scaling.low, self._scaling.high)

    def scaled(self, lessons: NDArray[Any]) -> Ints:
        return scale(self._scaling, lessons)

    def real(self, predicted: Ints) -> NDArray[np.float32]:
        return unscale(self._scaling, predicted)

    def aims(self, wanted: Wanted, off: int, on: int) -> Ints:
        return np.asarray(wanted)
