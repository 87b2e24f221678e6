"""What the host does differently for each head."""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from typing import Any, ClassVar

import numpy as np
from numpy.typing import NDArray

from microdelta.data import Label
from microdelta_firmware.errors import MicrodeltaError
from microdelta_firmware.model.network import Network
from microdelta_firmware.model.scaling import Floats, Ints
from microdelta_firmware.reference.learner import Learner

Labels = tuple[Label, ...]


@dataclass(frozen=True)
class Task(ABC):
    """Between a user's answers, y, and a network's integers."""

    METRIC: ClassVar[str]  # the key of its score in JSON
    SCORE_NAME: ClassVar[str]  # and the name in a sentence
    TRIVIAL: ClassVar[str]  # the guess that a model has to beat
    PREDICTS: ClassVar[str]
    # What a board's model tells of its last prediction, each with the method of `Model` that gives
    # the same for X. `verify` compares these, and `watch` shows them.
    DETAILS: ClassVar[dict[str, str]] = {"familiar": "familiar"}
    # Likewise, the columns that `predict --confidence` adds.
    SURENESS: ClassVar[dict[str, str]] = {"confidence": "confidence"}
    TAKES_ANSWERS: ClassVar[bool] = True  # False if a board's `learn` takes only the reading

    network: Network
    targets: tuple[str, ...]
    labels: Labels | None

    @property
    def title(self) -> str:
        return self.PREDICTS

    @property
    def choices(self) -> tuple[Any, ...]:
        """What a board's `predict` can give, in the order of `answers`; none for real numbers."""
        return self.labels or ()

    @abstractmethod
    def fits(self, learner: Learner) -> bool:
        """Whether the names belong to this network and its state."""

    @abstractmethod
    def answers(self, found: NDArray[Any]) -> NDArray[Any]:
        """Predictions for the user, from those that a kernel or the float network hands over."""

    @abstractmethod
    def lessons(self, y: Any, rows: int, taught: slice) -> tuple[NDArray[Any], Labels | None]:
        """For the taught rows of y, places in `choices` or real numbers; and the labels after."""

    def any_answers(self, predicted: NDArray[Any], y: Any) -> NDArray[Any]:
        """A y that can be learned for the rows so predicted, made up where this y will not do."""
        return np.roll(predicted, 1, axis=0)

    @abstractmethod
    def score(self, predicted: NDArray[Any], y: Any) -> float: ...

    @staticmethod
    @abstractmethod
    def compare(predicted: NDArray[Any], wanted: NDArray[Any]) -> float:
        """The score of class numbers or quantities, as a Dataset holds them."""

    def figures(self, predicted: NDArray[Any], y: Any) -> dict[str, Any]:
        """The keys of `eval --json` that the integer network earns."""
        return {self.METRIC: self.score(predicted, y)}

    @staticmethod
    @abstractmethod
    def score_text(score: float) -> str: ...

    @staticmethod
    @abstractmethod
    def beats(score: float, other: float) -> bool: ...

    @property
    def description(self) -> str:
        network = self.network
        return f"a network of {'-'.join(map(str, network.shape))} with {network.bits}-bit weights"

    def doubts(self, strangeness: Floats, y: Any) -> dict[str, Any]:
        """The keys of `eval --json` that come from how strange each row is."""
        return {"unfamiliar": float(np.mean(strangeness > 1))}

    def printable(self, predicted: NDArray[Any]) -> NDArray[Any]:
        return predicted

    def probabilities(self, sums: Ints) -> Floats:
        raise self._no_classes()

    def confidence(self, sums: Ints) -> Floats:
        raise self._no_classes()

    def class_numbers(self, y: Any) -> Ints:
        raise self._no_classes()

    def _no_classes(self) -> MicrodeltaError:
        return MicrodeltaError(f"This model predicts {self.PREDICTS}, not classes. Use predict.")
