"""Answers that are alarms. A y is optional: 1 for each row that is known to be a fault, else 0."""

from typing import Any, ClassVar

import numpy as np
from numpy.typing import NDArray

from microdelta import scores
from microdelta.tasks.answers import quantities
from microdelta.tasks.base import Task
from microdelta_firmware.errors import MicrodeltaError
from microdelta_firmware.model.heads import OneClass
from microdelta_firmware.model.scaling import Floats, Ints
from microdelta_firmware.reference.learner import Learner


class Monitoring(Task):
    METRIC = SCORE_NAME = "alarms"
    TRIVIAL = "never an alarm"
    PREDICTS = "anomalies"
    DETAILS: ClassVar[dict[str, str]] = {"score": "strangeness"}
    SURENESS: ClassVar[dict[str, str]] = {**DETAILS, "unusual": "unusual"}
    TAKES_ANSWERS = False

    @property
    def title(self) -> str:
        return "one class"

    @property
    def description(self) -> str:
        assert isinstance(self.network.head, OneClass)
        slots, values = self.network.head.slots, self.network.head.outputs
        return f"an anomaly model with room for {slots} examples of normal, of {values} values each"

    @property
    def choices(self) -> tuple[bool, bool]:
        return False, True

    def fits(self, learner: Learner) -> bool:
        return self.labels is None and len(self.targets) == 1

    def answers(self, found: NDArray[Any]) -> NDArray[np.bool_]:
        return found.astype(bool)

    def lessons(self, y: Any, rows: int, taught: slice) -> tuple[Ints, None]:
        faults = self.faults(y, rows)[taught]
        if faults.any():
            raise MicrodeltaError(
                f"{faults.sum():,} of these samples are marked as anomalies, and all that is "
                "learned counts as normal from then on. Leave them out."
            )
        return faults.astype(np.int64), None

    def any_answers(self, predicted: NDArray[Any], y: Any) -> NDArray[Any]:
        return np.zeros(len(predicted))

    def score(self, predicted: NDArray[Any], y: Any) -> float:
        return float(np.mean(predicted))

    @staticmethod
    def compare(predicted: NDArray[Any], wanted: NDArray[Any]) -> float:
        return float(np.mean(predicted))

    def doubts(self, strangeness: Floats, y: Any) -> dict[str, Any]:
        """A figure is None where the rows lack the faults, or the normal ones, that it needs."""
        if y is None:
            return {}
        faults = self.faults(y, len(strangeness))
        normal, faulty = strangeness[~faults], strangeness[faults]
        return {
            "auroc": scores.auroc(normal, faulty) if len(normal) and len(faulty) else None,
            "false_alarms": float(np.mean(normal > 1)) if len(normal) else None,
            "detected": float(np.mean(faulty > 1)) if len(faulty) else None,
        }

    def faults(self, y: Any, rows: int) -> NDArray[np.bool_]:
        marks = np.zeros(rows) if y is None else quantities(y, rows, self.targets)[:, 0]
        if not np.isin(marks, (0, 1)).all():
            raise MicrodeltaError(
                f'"{self.targets[0]}" holds {marks[~np.isin(marks, (0, 1))][0]:g}. '
                "Mark each fault with 1, and each normal row with 0."
            )
        return marks.astype(bool)

    @staticmethod
    def score_text(score: float) -> str:
        return f"{score:.1%}"

    @staticmethod
    def beats(score: float, other: float) -> bool:
        return score < other
