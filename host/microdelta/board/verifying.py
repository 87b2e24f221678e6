"""Board against host, bit for bit."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from microdelta.board.learning import teach
from microdelta.board.remote import Remote, Replies
from microdelta.board.rows import Rows
from microdelta.model import Model, Progress
from microdelta.tasks.answers import class_numbers, quantities
from microdelta.tasks.classes import label_array
from microdelta_firmware.errors import MicrodeltaError
from microdelta_firmware.model.tables import ONE

STEPS = 200


@dataclass(frozen=True)
class Verification:
    rows: int
    mismatches: int  # rows and learning steps that differ, and 1 if the states then do
    backend: str
    learning_steps: int
    first_mismatch: str | None  # in words


def verify(
    remote: Remote,
    model: Model,
    name: str | None,
    rows: Rows,
    y: Any,
    steps: int,
    progress: Progress | None,
) -> Verification:
    if not len(rows):
        raise MicrodeltaError("There are no rows to verify. Give at least one.")
    if not isinstance(steps, int | np.integer) or steps < 0:
        raise MicrodeltaError(f"steps cannot be {steps!r:.40}. Give a whole number from 0.")
    remote.open(model, name)
    twin = remote.twin(model)
    steps = min(int(steps), len(rows)) if model.network.learns else 0
    chosen = np.linspace(0, len(rows) - 1, steps).astype(int)
    lessons = _lessons(twin, rows, y)[chosen]

    def counted_from(start: int) -> Progress | None:
        return progress and (lambda done, _: progress(start + done, len(rows) + steps))

    found = remote.run(twin, rows, confidence=True, progress=counted_from(0))
    differences = _compare("row", found, twin.predict(rows.x), _confidence(twin, rows))
    if steps:
        taught = rows.take(chosen)
        found = teach(remote, twin, taught, lessons, 1, progress=counted_from(len(rows)))
        state = remote.twin(twin).state
        differences += _compare("learning step", found, twin.learn(taught.x, lessons), None)
        if state != twin.state:
            differences.append(f"the weights differ after {steps:,} learning steps")
    backend = remote.describe().backend
    return Verification(len(rows), len(differences), backend, steps, next(iter(differences), None))


def _lessons(model: Model, rows: Rows, y: Any) -> NDArray[Any]:
    """y, with made-up answers where there is none or the label is not one of the model's."""
    if model.labels is None:
        if y is None:
            return np.roll(model.predict(rows.x), 1, axis=0)
        return quantities(y, len(rows), model.targets)
    numbers = np.arange(len(rows)) % len(model.labels)
    if y is not None:
        known, _ = class_numbers(model.labels, y, len(rows))
        numbers = np.where(known < len(model.labels), known, numbers)
    return label_array(model.labels)[numbers]


def _confidence(model: Model, rows: Rows) -> NDArray[Any] | None:
    return None if model.labels is None else np.round(model.confidence(rows.x) * ONE).astype(int)


def _compare(
    what: str, board: Replies, answers: NDArray[Any], confidence: NDArray[Any] | None
) -> list[str]:
    """A line for each row that differs."""
    wrong = (board.answers != answers).reshape(len(answers), -1).any(axis=1)
    if confidence is not None:
        wrong |= board.confidence != confidence

    def told(found: NDArray[Any], sure: NDArray[Any] | None, row: int) -> str:
        answer = repr(found[row : row + 1].tolist()[0])
        return answer if confidence is None or sure is None else f"{answer} ({sure[row] / ONE:.5f})"

    return [
        f"{what} {row + 1}: the board gives {told(board.answers, board.confidence, row)}, "
        f"the host {told(answers, confidence, row)}"
        for row in np.flatnonzero(wrong).tolist()
    ]
