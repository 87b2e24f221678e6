"""What every rule is: how a lesson changes a network's state."""

from abc import ABC, abstractmethod
from typing import ClassVar, Self

import numpy as np

from microdelta_firmware.model.body import Body
from microdelta_firmware.model.state_field import StateField
from microdelta_firmware.model.stored import Fields, Stored

CANNOT_LEARN = "This model cannot learn. Train it again with --learn all."


class Rule(ABC):
    TAG: ClassVar[str]
    LEARNS: ClassVar[bool] = True

    @abstractmethod
    def fits(self, body: Body) -> bool:
        """Whether a kernel with these constants stays within its integers and its memory."""

    @property
    def slides(self) -> bool:
        return False

    def score_unit(self, body: Body) -> float:
        """The real value of one count of the state's first `score`; 0 if it keeps none."""
        return 0

    def state(self, body: Body) -> list[StateField]:
        return []

    def trusts(self, body: Body, state: np.void) -> bool:
        """Whether the fields of a state agree with each other; each is within its own range."""
        return True

    def replay_bytes(self, body: Body) -> int:
        """The part of the state that holds old samples. It never grows."""
        return 0

    def gather_bytes(self, body: Body) -> int:
        """The size of the buffer that `accumulate` adds to."""
        return 0

    @abstractmethod
    def stored(self) -> Stored: ...

    @classmethod
    @abstractmethod
    def read(cls, fields: Fields) -> Self: ...
