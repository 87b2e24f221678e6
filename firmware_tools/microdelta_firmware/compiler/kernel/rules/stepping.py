"""The default rule for quantities whose layers learn."""

from microdelta_firmware.compiler.ir import Expr
from microdelta_firmware.compiler.kernel.heads.base import HeadKernel
from microdelta_firmware.compiler.kernel.heads.quantities import QuantitiesKernel
from microdelta_firmware.compiler.kernel.rules.correcting import Corrector
from microdelta_firmware.compiler.kernel.rules.gradient import GradientKernel
from microdelta_firmware.model.rules import stepping as rule
from microdelta_firmware.model.rules.correcting import SHARE_BITS, WHOLE
from microdelta_firmware.model.rules.normalised import PACE_BITS
from microdelta_firmware.model.sliding import ANSWER_BITS


class SteppingKernel(GradientKernel):
    head: QuantitiesKernel

    def __init__(self, head: HeadKernel) -> None:
        super().__init__(head)
        assert self.head.correction is not None
        self._corrector, self._correction = Corrector(head), self.head.correction
        self._uncorrect = self.k.function(self._describe_uncorrect, separate=True)

    def learn(self, label: Expr) -> None:
        self.k.function(self._learn, separate=True)()

    def before_handbook(self) -> None:
        with self.k.when(self.layers.state("scored")[0]):
            self._uncorrect()

    def _learn(self) -> None:
        k, head, state = self.k, self.head, self.layers.state
        with k.when(
            k.absolute(head.wanted[0] - state("answer")[0])
            > (head.last.high - head.last.low) >> ANSWER_BITS
        ):
            head.slide()
        state("answer")[0] = head.wanted[0]
        stride, youth = self._corrector.learn(), state("youth")
        pace = k.let(youth[0] >> rule.YOUTH_BITS)
        with k.along(state("trust"), head.last.rows) as trust, k.when(trust[0] >= rule.TRUSTED):
            pace.set(k.maximum(pace, rule.TRUSTED_PACE))
        credit = k.minimum(
            state("credit")[0] + ((stride * pace + (WHOLE - 1)) >> SHARE_BITS), WHOLE
        )
        with k.when(credit < rule.LEAST_CREDIT):
            state("credit")[0] = credit
            k.give()
        state("credit")[0], youth[0] = 0, k.maximum(youth[0] - credit, 0)
        with k.each(head.last.rows) as row:
            missed = self._correction.to_counts(self._corrector.missed[row])
            head.wanted[row] = head.in_range(head.own_output(row) + missed)
        self.step(0, credit >> (SHARE_BITS - PACE_BITS))

    def _describe_uncorrect(self) -> None:
        """Aim at what the network itself should give."""
        head = self.head
        self.layers.forward()
        self._correction.measure()
        with self.k.each(head.last.rows) as row:
            head.wanted[row] = head.in_range(head.wanted[row] - self._correction.amount(row))
