"""The default rule for quantities."""

from microdelta_firmware.model.scaling import Ints
from microdelta_firmware.reference.heads.base import Wanted
from microdelta_firmware.reference.rules.gradient import GradientReference


class SteppingReference(GradientReference):
    def learn(self, x: Ints, wanted: Wanted) -> None:
        self.update(x, self.begin(wanted))
