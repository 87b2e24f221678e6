"""Answers that are real numbers."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from microdelta import scores
from microdelta.tasks.answers import quantities
from microdelta.tasks.base import Task
from microdelta_firmware.model.scaling import Floats, Ints
from microdelta_firmware.reference.learner import Learner


class Regressing(Task):
    METRIC, SCORE_NAME = "rmse", "RMSE"
    TRIVIAL = "always the mean"
    PREDICTS = "quantities"

    @property
    def title(self) -> str:
        return "regression"

    def fits(self, learner: Learner) -> bool:
        return self.labels is None and len(self.targets) == learner.head.outputs

    def answers(self, found: NDArray[Any]) -> NDArray[Any]:
        """(rows,) for one target, and (rows, targets) for more."""
        return found[:, 0] if found.shape[1] == 1 else found

    def lessons(self, y: Any, rows: int, taught: slice) -> tuple[NDArray[Any], None]:
        return quantities(y, rows, self.targets)[taught], None

    def any_answers(self, predicted: NDArray[Any], y: Any) -> NDArray[Any]:
        if y is None:
            return super().any_answers(predicted, y)
        return quantities(y, len(predicted), self.targets)

    def score(self, predicted: NDArray[Any], y: Any) -> float:
        return self.compare(predicted, quantities(y, len(predicted), self.targets))

    def figures(self, predicted: NDArray[Any], y: Any) -> dict[str, Any]:
        worst = scores.max_error(predicted, quantities(y, len(predicted), self.targets))
        return super().figures(predicted, y) | {"max_error": worst}

    compare = staticmethod(scores.rmse)

    @staticmethod
    def score_text(score: float) -> str:
        return f"{score:.4g}"

    @staticmethod
    def beats(score: float, other: float) -> bool:
        return score < other

    def confidence(self, sums: Ints) -> Floats:
        """Whole, for a familiar reading."""
        return np.ones(len(sums))

    def printable(self, predicted: NDArray[Any]) -> NDArray[Any]:
        """The shortest decimals that give the same float32."""
        distinct, places = np.unique(predicted, return_inverse=True)
        return distinct.astype(str).astype(float)[places]
