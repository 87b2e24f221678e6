"""The size of a classifier's steps, from the evidence so far."""

from microdelta_firmware.model.rules import pacing as rule
from microdelta_firmware.model.rules.normalised import FULL_PACE
from microdelta_firmware.model.rules.pacing import HALVING, HALVING_BITS, Pacing
from microdelta_firmware.model.tables import ONE


def scoring_rate(count: dict[str, int]) -> int:
    """Count a lesson. Gives its weight in a running score, Q12."""
    count["scored"] = min(count["scored"] + 1, rule.SCORED_LESSONS)
    return (1 << rule.SCORE_RATE_BITS) // count["scored"]


class Pacer:
    def __init__(self, pacing: Pacing, count: dict[str, int]) -> None:
        self._caution, self._credit, self._count = pacing.caution, pacing.credit, count

    def score(self, wrong: bool) -> None:
        count = self._count
        change = ((0 if wrong else ONE) - count["score"]) * scoring_rate(count)
        count["score"] += change >> rule.SCORE_RATE_BITS
        wear = count["wear"] - (count["wear"] >> rule.WEAR_BITS) + (wrong << rule.WEAR_BITS)
        count["wear"] = min(wear, rule.MOST_WEAR)

    def right_answer(self) -> None:
        count = self._count
        count["streak"] = 0
        if count["doubt"] > self._caution - HALVING:
            count["calm"] = min(count["calm"] + self._credit, rule.MOST_CALM)
        count["doubt"] += (self._caution - count["doubt"]) >> rule.SETTLING_BITS

    def mistake(self, surprise: bool, doubt: int) -> None:
        """`doubt` is what it adds to that."""
        count = self._count
        count["streak"] = min(max(count["streak"] + 1 - 2 * surprise, 0), rule.MOST_STREAK)
        calm = count["calm"] - rule.MISTAKE - surprise * rule.SURPRISE
        count["calm"] = max(calm, rule.LEAST_CALM)
        count["doubt"] = min(max(count["doubt"] + doubt, rule.LEAST_DOUBT), rule.MOST_DOUBT)

    def pace(self) -> int:
        """0 to FULL_PACE. Confirmed mistakes end the calm too."""
        count = self._count
        confirmed = max(self._caution - count["doubt"], 0)
        streak = count["streak"] - rule.FREE_STREAK
        slowing = (
            max(count["doubt"], 0)
            + max(count["calm"] - 2 * confirmed, 0)
            + max(streak * rule.STREAK, (count["wear"] - rule.FREE_WEAR) >> rule.WEAR_SHIFT, 0)
        )
        if slowing >= rule.STILL:
            return 0
        # Between whole halvings it falls along a line.
        return (FULL_PACE - (slowing % HALVING >> 1)) >> (slowing >> HALVING_BITS)
