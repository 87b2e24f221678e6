"""What the reference asks of a rule. As it stands, this is the rule that refuses to learn."""

from microdelta_firmware.errors import MicrodeltaError
from microdelta_firmware.model.rules.base import CANNOT_LEARN
from microdelta_firmware.model.scaling import Ints
from microdelta_firmware.model.state import STEPS_LIMIT
from microdelta_firmware.reference.heads.base import HeadReference, Wanted


class RuleReference:
    def __init__(self, head: HeadReference) -> None:
        self.head, self.memory, self.count = head, head.memory, head.memory.count

    def learn(self, x: Ints, wanted: Wanted) -> None:
        """The default rule."""
        raise MicrodeltaError(CANNOT_LEARN)

    def step(self, x: Ints, wanted: Wanted, rate: int) -> None:
        """The handbook's incremental rule. `rate` is c in Q22; 0 stands for the model's own."""
        raise MicrodeltaError(CANNOT_LEARN)

    def gather(self, x: Ints, wanted: Wanted, rate: int) -> None:
        """Its cumulative rule: as `step`, but the weights stay until `apply`."""
        raise MicrodeltaError(CANNOT_LEARN)

    def apply(self) -> None:
        raise MicrodeltaError(CANNOT_LEARN)

    def begin(self, wanted: Wanted) -> Wanted:
        """Check a lesson, and count it."""
        wanted = self.head.accept(wanted)
        self.count["steps"] = min(self.count["steps"] + 1, STEPS_LIMIT)
        return wanted
