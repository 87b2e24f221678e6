"""Learning on a board: each row once, whatever happens to the line or the board."""

from typing import Any

from numpy.typing import NDArray

from microdelta.board.remote import Remote, Replies
from microdelta.board.rows import Rows
from microdelta.model import Model, Progress
from microdelta_firmware.errors import MicrodeltaError


class Lesson:
    """Nothing is saved until the end, so after a reset the rows are simply sent again.

    Beside a running program a copy learns them, and the program then gets all of that at once.
    """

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
        self._shared = False  # lessons have gone straight to a running program's model

    def run(self) -> NDArray[Any]:
        remote = self._remote
        if self._saving:  # the board was lost as it saved: did it finish?
            stored = remote.find(str(self._name))
            remote.load(stored.record)
            if not self._shared and remote.describe().steps >= self._saving[0]:
                remote.save_own(stored)
                return self._saving[1].answers
            self._saving = None
        if self._shared:
            raise MicrodeltaError(
                "The board was lost while its program was being taught, and may have learned some "
                "of the rows. See `microdelta status` before you send them again."
            )
        stored = remote.open(self._model, self._name)
        self._name = stored.name
        replies = self._teach()
        self._saving = remote.describe().steps, replies
        if not remote.in_use(stored.record):
            remote.ask("save")
            return replies.answers
        if not remote.ask("commit"):  # the program learns too, and neither's steps may be lost
            remote.ask("share", stored.folder)
            self._shared = True
            replies = self._teach()
        remote.save_own(stored)
        return replies.answers

    def _teach(self) -> Replies:
        remote, model = self._remote, self._model
        if remote.describe().labels != (model.labels and list(model.labels)):
            model = remote.twin(model)
        return teach(remote, model, self._rows, self._y, self._every, progress=self._progress)


def teach(
    remote: Remote,
    model: Model,
    rows: Rows,
    y: Any,
    every: int,
    progress: Progress | None = None,
) -> Replies:
    """Learn in the board's RAM. `model` must have the labels that the board has."""
    lessons, labels = model.lessons(y, len(rows), every)
    new_labels = (labels or ())[len(model.labels or ()) :]
    return remote.run(
        model,
        rows,
        every=every,
        lessons=lessons,
        new_labels=new_labels,
        progress=progress,
    )
