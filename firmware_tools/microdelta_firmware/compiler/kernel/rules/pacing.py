"""The size of a classifier's steps, from the evidence so far."""

from microdelta_firmware.compiler.ir import Expr, Variable
from microdelta_firmware.compiler.kernel.arithmetic import divide
from microdelta_firmware.compiler.kernel.layers import Layers
from microdelta_firmware.model.rules import pacing as rule
from microdelta_firmware.model.rules.normalised import FULL_PACE
from microdelta_firmware.model.rules.pacing import HALVING, HALVING_BITS, Pacing
from microdelta_firmware.model.tables import ONE


def scoring_rate(layers: Layers) -> Expr:
    """Count a lesson. Gives its weight in a running score, Q12."""
    k, scored = layers.k, layers.state("scored")
    scored[0] = k.minimum(scored[0] + 1, rule.SCORED_LESSONS)
    return divide(k, 1, scored[0], rule.SCORE_RATE_BITS)


class Pacer:
    def __init__(self, pacing: Pacing, layers: Layers) -> None:
        self._caution, self._layers, self._k = pacing.caution, layers, layers.k
        self._credit, self._wear = pacing.credit, layers.state("wear")
        self._calm, self._doubt, self._streak = map(layers.state, ("calm", "doubt", "streak"))

    def score(self, wrong: Expr) -> None:
        score = self._layers.state("score")
        change = (self._k.select(wrong, 0, ONE) - score[0]) * scoring_rate(self._layers)
        score[0] = score[0] + (change >> rule.SCORE_RATE_BITS)
        wear = self._wear[0] - (self._wear[0] >> rule.WEAR_BITS) + (wrong << rule.WEAR_BITS)
        self._wear[0] = self._k.minimum(wear, rule.MOST_WEAR)

    def right_answer(self) -> None:
        calm, doubt = self._calm, self._doubt
        self._streak[0] = 0
        with self._k.when(doubt[0] > self._caution - HALVING):
            calm[0] = self._k.minimum(calm[0] + self._credit, rule.MOST_CALM)
        doubt[0] = doubt[0] + ((self._caution - doubt[0]) >> rule.SETTLING_BITS)

    def mistake(self, surprise: Expr, doubt: Expr) -> None:
        k, calm = self._k, self._calm
        self._streak[0] = k.clip(self._streak[0] + 1 - 2 * surprise, 0, rule.MOST_STREAK)
        calm[0] = k.maximum(calm[0] - rule.MISTAKE - surprise * rule.SURPRISE, rule.LEAST_CALM)
        self._doubt[0] = k.clip(self._doubt[0] + doubt, rule.LEAST_DOUBT, rule.MOST_DOUBT)

    def pace(self) -> Variable:
        k, doubt = self._k, self._doubt[0]
        confirmed = k.maximum(self._caution - doubt, 0)
        streak = (self._streak[0] - rule.FREE_STREAK) * rule.STREAK
        wear = (self._wear[0] - rule.FREE_WEAR) >> rule.WEAR_SHIFT
        slowing = k.let(
            k.maximum(doubt, 0)
            + k.maximum(self._calm[0] - 2 * confirmed, 0)
            + k.maximum(k.maximum(streak, wear), 0)
        )
        pace = k.let(0)
        with k.when(slowing < rule.STILL):
            pace.set((FULL_PACE - ((slowing & (HALVING - 1)) >> 1)) >> (slowing >> HALVING_BITS))
        return pace
