"""Quantities, as the last layer's scaled outputs."""

import numpy as np
from numpy.typing import NDArray

from microdelta_firmware.model.heads import Quantities
from microdelta_firmware.model.scaling import Ints
from microdelta_firmware.reference.forward import activate, unscale
from microdelta_firmware.reference.heads.base import HeadReference, Wanted


class QuantitiesReference(HeadReference):
    def predict(self, x: Ints) -> Ints:
        return activate(self.last, self.scores(x))

    def real(self, predicted: Ints) -> NDArray[np.float32]:
        head = self.memory.network.head
        assert isinstance(head, Quantities)
        return unscale(head.scaling, predicted)

    def aims(self, wanted: Wanted, off: int, on: int) -> Ints:
        return np.asarray(wanted)
