"""Board against host, bit for bit."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from microdelta.board.learning import teach
from microdelta.board.remote import Remote, Replies
from microdelta.board.rows import Rows
from microdelta.model import Model, Progress
from microdelta_firmware.errors import MicrodeltaError

STEPS = 200
_OLD_DETAILS = ("confidence",)  # all that a model of release 0.1 can tell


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
    is_old = remote.open(model, name).is_old
    if is_old and model.network.learns and steps:
        steps = 0
        remote.session.notify(
            "An earlier microdelta deployed this model, and it still learns by that one's rule, "
            "so only its predictions are compared. Deploy it again: it keeps what it has learned."
        )
    twin = remote.twin(model)
    steps = min(int(steps), len(rows)) if model.network.learns else 0
    chosen = np.linspace(0, len(rows) - 1, steps).astype(int)
    predicted = twin.predict(rows.x)
    lessons = twin.task.any_answers(predicted, y)[chosen]
    details = {
        name: getattr(twin, method)(rows.x).astype(np.float32)
        for name, method in twin.task.DETAILS.items()
        if not is_old or name in _OLD_DETAILS
    }

    def counted_from(start: int) -> Progress | None:
        return progress and (lambda done, _: progress(start + done, len(rows) + steps))

    found = remote.run(twin, rows, details=list(details), progress=counted_from(0))
    differences = _compare("row", found, Replies(predicted, details))
    if steps:
        taught = rows.take(chosen)
        found = teach(remote, twin, taught, lessons, 1, progress=counted_from(len(rows)))
        state = remote.twin(twin).state
        differences += _compare("learning step", found, Replies(twin.learn(taught.x, lessons), {}))
        if state != twin.state:
            differences.append(f"the weights differ after {steps:,} learning steps")
    backend = remote.describe().backend
    return Verification(len(rows), len(differences), backend, steps, next(iter(differences), None))


def _compare(what: str, board: Replies, host: Replies) -> list[str]:
    """A line for each row that differs."""
    wrong = (board.answers != host.answers).reshape(len(host.answers), -1).any(axis=1)
    for name, values in host.details.items():
        wrong |= board.details[name] != values

    def told(found: Replies, row: int) -> str:
        details = (f" ({name} {values[row]:.5f})" for name, values in found.details.items())
        return repr(found.answers[row : row + 1].tolist()[0]) + "".join(details)

    return [
        f"{what} {row + 1}: the board gives {told(board, row)}, the host {told(host, row)}"
        for row in np.flatnonzero(wrong).tolist()
    ]
