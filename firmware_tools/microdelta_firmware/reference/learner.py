"""A network with its state: the host's twin of a kernel and its memory."""

from numpy.typing import ArrayLike

from microdelta_firmware.model.network import Network
from microdelta_firmware.model.scaling import Ints
from microdelta_firmware.reference.familiarity import FamiliarityReference
from microdelta_firmware.reference.forward import scale
from microdelta_firmware.reference.heads import HEADS
from microdelta_firmware.reference.heads.base import Wanted
from microdelta_firmware.reference.memory import Memory
from microdelta_firmware.reference.rules import RULES
from microdelta_firmware.reference.sliding import present_scaling


class Learner:
    """x is the first layer's input. To predict, it may also be a batch of them."""

    def __init__(self, network: Network, state: bytes | None = None) -> None:
        self.network = network
        self.memory = Memory(network, state)
        self.head = HEADS[type(network.head)](self.memory)
        self.rule = RULES[type(network.rule)](self.head)
        known = network.familiarity
        self.familiarity = FamiliarityReference(self.head, known) if known else None
        self.rate = 0  # the handbook's c in Q22; 0 stands for the model's own

    @property
    def steps(self) -> int:
        return self.memory.count.get("steps", 0)

    @property
    def state(self) -> bytes:
        return self.memory.to_bytes()

    @property
    def recent_score(self) -> float | None:
        """The share of recent lessons that it had right, or their first target's mean error."""
        unit = self.network.rule.score_unit(self.network)
        if not unit or not self.memory.count["scored"]:
            return None
        return unit * int(self.memory.count.get("score", self.memory.arrays["score"][0]))

    def scaled(self, rows: ArrayLike) -> Ints:
        """The first layer's inputs, from the rows that a front end's last scaling is given."""
        return scale(present_scaling(self.memory), rows)

    def scores(self, x: Ints) -> Ints:
        return self.head.scores(x)

    def predict(self, x: Ints) -> Ints:
        return self.head.predict(x)

    def strangeness(self, rows: ArrayLike) -> Ints:
        """Q14, with 1 at the limit of what it knows, for the rows that it scales to x."""
        x = self.scaled(rows)
        return (
            self.familiarity.strangeness(rows, x) if self.familiarity else self.head.strangeness(x)
        )

    def learn(self, x: Ints, wanted: Wanted) -> None:
        self._get_to_know(x, wanted)
        self.rule.learn(x, wanted)

    def step(self, x: Ints, wanted: Wanted) -> None:
        self._get_to_know(x, wanted)
        self.rule.step(x, wanted, self.rate)

    def gather(self, x: Ints, wanted: Wanted) -> None:
        self._get_to_know(x, wanted)
        self.rule.gather(x, wanted, self.rate)

    def apply(self) -> None:
        self.rule.apply()

    def _get_to_know(self, x: Ints, wanted: Wanted) -> None:
        if self.familiarity and self.network.learns:
            self.head.accept(wanted)  # a lesson that is refused changes nothing
            self.familiarity.learn(x)
