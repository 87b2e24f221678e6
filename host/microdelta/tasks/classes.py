"""Answers that are labels."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, ClassVar

import numpy as np
from numpy.typing import NDArray

from microdelta import scores
from microdelta.data import Label
from microdelta.recall import Tally
from microdelta.tasks.answers import class_numbers
from microdelta.tasks.base import Labels, Task
from microdelta_firmware.errors import MicrodeltaError
from microdelta_firmware.model.scaling import Floats, Ints
from microdelta_firmware.model.tables import ONE
from microdelta_firmware.reference import forward
from microdelta_firmware.reference.learner import Learner
from udelta.labels import MAX_LABEL


@dataclass(frozen=True)
class Classifying(Task):
    METRIC = SCORE_NAME = "accuracy"
    TRIVIAL = "always the commonest class"
    PREDICTS = "classes"
    DETAILS: ClassVar[dict[str, str]] = {"confidence": "confidence", **Task.DETAILS}

    labels: Labels

    @property
    def title(self) -> str:
        return f"{len(self.labels)} classes"

    def fits(self, learner: Learner) -> bool:
        labels = self.labels or ()
        usable = {label for label in labels if 0 < len(str(label)) <= MAX_LABEL}
        return learner.head.outputs == len(labels) == len(usable)

    def answers(self, found: NDArray[Any]) -> NDArray[Any]:
        return np.asarray(label_array(self.labels)[found])

    def lessons(self, y: Any, rows: int, taught: slice) -> tuple[Ints, Labels]:
        numbers, labels = class_numbers(self.labels, y, rows, taught)
        if len(labels) > (outputs := self.network.layers[-1].rows):
            needed = len(labels) - self.network.head.outputs
            raise MicrodeltaError(
                f"No spare output is left for the new label {labels[outputs]!r}. Check its "
                f"spelling, or train again with --spare-classes {needed}."
            )
        return numbers, labels

    def any_answers(self, predicted: NDArray[Any], y: Any) -> NDArray[Any]:
        numbers = np.arange(len(predicted)) % len(self.labels)
        if y is not None:
            known, _ = class_numbers(self.labels, y, len(predicted))
            numbers = np.where(known < len(self.labels), known, numbers)
        return self.answers(numbers)

    def score(self, predicted: NDArray[Any], y: Any) -> float:
        """A label that the model lacks counts wrong."""
        found, labels = class_numbers(self.labels, predicted, len(predicted))
        wanted, _ = class_numbers(labels, y, len(predicted))
        return self.compare(found, wanted)

    def figures(self, predicted: NDArray[Any], y: Any) -> dict[str, Any]:
        found, labels = class_numbers(self.labels, predicted, len(predicted))
        wanted, labels = class_numbers(labels, y, len(predicted))
        by_class = Tally.of(found, wanted, len(labels)).figures(labels)
        return {self.METRIC: self.compare(found, wanted), **by_class}

    compare = staticmethod(scores.accuracy)

    @staticmethod
    def score_text(score: float) -> str:
        return f"{score:.1%}"

    @staticmethod
    def beats(score: float, other: float) -> bool:
        return score > other

    def probabilities(self, sums: Ints) -> Floats:
        last = self.network.layers[-1]
        if last.activation == "softmax":
            odds = forward.odds(last, sums)
        else:  # how far each output is on
            off, on = last.off_on
            odds = forward.clip(forward.activate(last, sums), off, on) - off
        shares: Floats = odds.astype(np.float64)
        # The winner stays ahead where rounding makes a tie, or every output is off.
        shares[np.arange(len(sums)), sums.argmax(axis=1)] += 1 / ONE
        shares /= shares.sum(axis=1, keepdims=True)
        return shares

    def confidence(self, sums: Ints) -> Floats:
        return forward.confidence(self.network.layers[-1], sums) / ONE

    def class_numbers(self, y: Any) -> Ints:
        numbers, _ = class_numbers(self.labels, y, len(y))
        return np.where(numbers < len(self.labels), numbers, -1)


def label_array(labels: Sequence[Label]) -> NDArray[Any]:
    """Truth values or integers if every label is one, else objects, which keep each as it is."""
    if all(isinstance(label, bool) for label in labels):
        return np.array(labels, bool)
    whole = all(type(label) is int and abs(label) < 1 << 63 for label in labels)
    return np.array(labels, np.int64 if whole else object)
