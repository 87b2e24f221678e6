"""The default rule for quantities."""

from microdelta_firmware.compiler.ir import Expr
from microdelta_firmware.compiler.kernel.rules.gradient import GradientKernel
from microdelta_firmware.model.rules.normalised import FULL_PACE


class SteppingKernel(GradientKernel):
    def learn(self, label: Expr) -> None:
        self.step(label, FULL_PACE)
