"""Classes, by number. The number `outputs` itself takes the next spare output."""

import numpy as np

from microdelta_firmware.errors import MicrodeltaError
from microdelta_firmware.model.scaling import Ints
from microdelta_firmware.reference.heads.base import HeadReference, Wanted


class ClassesReference(HeadReference):
    @property
    def outputs(self) -> int:
        return self.memory.count.get("classes") or super().outputs

    def predict(self, x: Ints) -> Ints:
        return np.asarray(self.scores(x).argmax(axis=-1))

    def accept(self, wanted: Wanted) -> int:
        label = int(wanted)
        if not 0 <= label < min(self.outputs + 1, self.last.rows):
            raise MicrodeltaError(
                "No spare output is left for a new class. "
                "Train again with a larger --spare-classes."
            )
        self.memory.count["classes"] = max(self.outputs, label + 1)
        return label

    def aims(self, wanted: Wanted, off: int, on: int) -> Ints:
        return np.where(np.arange(self.outputs) == wanted, on, off)
