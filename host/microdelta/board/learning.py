"""Learning on a board: each row once, whatever happens to the line or the board."""

from typing import Any

from numpy.typing import NDArray

from microdelta.board.remote import Remote, Replies
from microdelta.board.rows import Rows
from microdelta.model import Model, Progress


class Lesson:
    """Nothing is saved until the end, so after a reset the rows are simply sent again."""

    def __init__(
        self,
        remote: Remote,
        model: Model,
        name: str | None,
        X: Any,
        y: Any,
        every: int,
        progress: Progress | None,
    ) -> None:
        model.check_can_learn(every)
        self._remote, self._model, self._name = remote, model, name
        self._rows, self._y, self._every = Rows.of(model, X), y, int(every)
        self._progress = progress
        self._saving: tuple[int, Replies] | None = None  # the steps that the save holds

    def run(self) -> NDArray[Any]:
        remote, model = self._remote, self._model
        if self._saving:  # the board was lost as it saved: did it finish?
            remote.load(remote.find(str(self._name)).record)
            if remote.describe().steps >= self._saving[0]:
                return self._saving[1].answers
            self._saving = None
        self._name = remote.open(model, self._name).name
        if remote.describe().labels != (model.labels and list(model.labels)):
            model = remote.twin(model)
        replies = teach(remote, model, self._rows, self._y, self._every, progress=self._progress)
        self._saving = remote.describe().steps, replies
        remote.ask("save")
        return replies.answers


def teach(
    remote: Remote,
    model: Model,
    rows: Rows,
    y: Any,
    every: int,
    progress: Progress | None = None,
) -> Replies:
    """Learn in the board's RAM. `model` must have the labels that the board has."""
    lessons, labels = model.task.board_lessons(y, len(rows), slice(every - 1, None, every))
    new_labels = (labels or ())[len(model.labels or ()) :]
    return remote.run(
        model,
        rows,
        every=every,
        lessons=lessons,
        new_labels=new_labels,
        progress=progress,
    )
