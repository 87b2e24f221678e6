"""A trained model on the host. It predicts and learns exactly as a board does."""

import functools
import os
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any, Self

import numpy as np
from numpy.typing import NDArray

from microdelta.data import Label
from microdelta.data.select import frames
from microdelta.feeds import FEEDS
from microdelta.feeds.base import Feed
from microdelta.files import write_atomically
from microdelta.learning_run import learn_rows
from microdelta.storage import container
from microdelta.storage.contents import Contents
from microdelta.tasks import TASKS
from microdelta.tasks.base import Labels, Task
from microdelta_firmware.errors import MicrodeltaError
from microdelta_firmware.model.rules.base import CANNOT_LEARN
from microdelta_firmware.model.scaling import Floats, Ints
from microdelta_firmware.model.state import initial_state
from microdelta_firmware.model.tables import ONE
from microdelta_firmware.reference.learner import Learner

if TYPE_CHECKING:
    from microdelta.c_export import CExport
    from microdelta.export import Export

Progress = Callable[[int, int], None]  # (done, total)

BLOCK_VALUES = 1 << 17  # of the widest layer, worked on at a time: they stay in the cache


@dataclass(eq=False, repr=False)
class Model(Contents):
    """X is rows of readings in the sensors' own units: an array, nested lists or a data frame.

    For a window model it is a sequence of recordings. y holds labels, or quantities.
    """

    _carried = 0  # see HeadReference

    def __post_init__(self) -> None:
        fresh = initial_state(self.network)
        self.state = self.state or fresh
        if not (
            len(self.state) == len(fresh)
            and self.task.fits(self._learner())
            and len(self.inputs) == len(self.network.front.reading)
            and (self.floats is None or self.floats.is_twin_of(self.network))
        ):
            raise MicrodeltaError("The model's parts do not fit together. Train it again.")

    def __repr__(self) -> str:
        shape, bits = "-".join(map(str, self.network.shape)), self.network.bits
        return f"<Model {shape}, {self.task.title}, {bits} bits, {self.steps} steps learned>"

    @property
    def feed(self) -> Feed:
        front = self.network.front
        names = self.inputs, self.conventions, self.targets
        return FEEDS[type(front)](front, *names, self._learner, self.missing_numbers)

    @property
    def task(self) -> Task:
        return TASKS[type(self.network.head)](self.network, self.targets, self.labels)

    @property
    def steps(self) -> int:
        """How many samples it has learned since training."""
        return self._learner().steps

    @property
    def recent_score(self) -> float | None:
        """On its last few dozen lessons, each predicted first: accuracy, or the mean error."""
        return self._learner().recent_score

    def rows(self, X: Any) -> Floats:
        """What the input scaling is given: checked readings, or each window's features."""
        return self.feed.rows(X)

    @property
    def feature_names(self) -> tuple[str, ...]:
        return self.feed.feature_names()

    def features(self, X: Any) -> Ints:
        """A window model's, (windows, features): what a board gives as `model.features()`."""
        return self.rows(X).astype(np.int64).reshape(-1, len(self.feature_names))

    def scaled(self, X: Any) -> Ints:
        """The integers that the first layer is given, (rows, inputs)."""
        return self._learner().scaled(self.rows(X))

    def predict(self, X: Any) -> NDArray[Any]:
        """Labels (rows,), or quantities: (rows,) for one target and (rows, targets) for more."""
        learner = self._learner()
        return self.task.answers(learner.head.real(self._each_block(learner.predict, X)))

    def push(self, reading: Any) -> Any:
        """Take a stream's next reading. As on a board: an answer at a window's end, else None."""
        X = self._stream(reading)
        if X is None:
            return None
        learner = self._learner()
        learner.head.carried = self._carried
        found = learner.head.real(self._each_block(learner.predict, X))
        self._carried = learner.head.carried
        return self.task.answers(found).tolist()[0]

    def predict_float(self, X: Any) -> NDArray[Any]:
        """As `predict`, by the network before it was rounded to integers."""
        if self.floats is None:
            raise MicrodeltaError(
                "This model has learned, or was never in floats: it is integers only. Use predict."
            )
        found = [self.floats.predict(part) for part in self._blocks(self.rows(X))]
        return self.task.answers(np.concatenate(found))

    def predict_proba(self, X: Any) -> Floats:
        """Each label's probability, (rows, labels)."""
        return self.task.probabilities(self._each_block(self._learner().scores, X))

    def confidence(self, X: Any) -> Floats:
        """What a board gives as `model.confidence` after each row, 0 to 1."""
        return self.task.confidence(self._each_block(self._learner().scores, X)) * self.familiar(X)

    def familiar(self, X: Any) -> NDArray[np.bool_]:
        """What a board gives as `model.familiar`: False for a row unlike anything learned."""
        return self.strangeness(X) <= 1

    def strangeness(self, X: Any) -> Floats:
        """Above 1 for a row beyond what the model knows. An anomaly model's `score` on a board."""
        blocks = map(self._learner().strangeness, self._blocks(self.rows(X)))
        return np.asarray(np.concatenate(list(blocks)) / ONE)

    def unusual(self, X: Any) -> NDArray[Any]:
        """For an anomaly model, the name of the input or feature that is farthest from normal."""
        return np.array(self.value_names, object)[self._each_block(self._learner().head.unusual, X)]

    @property
    def ready(self) -> bool:
        """False while an anomaly model that started blank has learned too little to judge."""
        return not self._learner().memory.count.get("waiting")

    def evaluate(self, X: Any, y: Any = None) -> dict[str, Any]:
        """The keys of `eval --json`."""
        frames.check(y, self.targets, self.conventions, "y")
        X, y = self.feed.scored(X, y)
        predicted, task = _some(self.predict(X)), self.task
        floating = None if self.floats is None else task.score(self.predict_float(X), y)
        figures = task.figures(predicted, y) | self.feed.figures(X, y)
        figures |= task.doubts(self.strangeness(X), y)
        return {"rows": len(predicted), **figures, f"float_{task.METRIC}": floating}

    def score(self, predicted: NDArray[Any], y: Any) -> float:
        """The accuracy or RMSE of this model's predictions."""
        return self.task.score(_some(predicted), y)

    def class_numbers(self, y: Any) -> Ints:
        """Each label's place in `labels`, or -1."""
        return self.task.class_numbers(y)

    def learn(
        self, X: Any, y: Any = None, every: int = 1, progress: Progress | None = None
    ) -> NDArray[Any]:
        """Predict each row, and learn the last of each `every` rows. Returns the predictions.

        A new label takes a spare output. If anything is refused, nothing has been learned.
        """
        self.check_can_learn(every)
        X = self.feed.measured(X, y)
        rows = self.rows(X)
        lessons, labels = self.lessons(y, len(rows), every)
        found, self.state = learn_rows(self.network, self.state, rows, lessons, every, progress)
        self.labels, self.floats = labels, None
        return self.task.answers(found)

    def check_can_learn(self, every: int) -> None:
        if not self.network.learns:
            raise MicrodeltaError(CANNOT_LEARN)
        if not isinstance(every, int | np.integer) or every < 1:
            raise MicrodeltaError(f"every cannot be {every!r}. Give a whole number from 1.")

    def lessons(self, y: Any, rows: int, every: int) -> tuple[NDArray[Any], Labels | None]:
        """The class numbers or quantities of the rows that `learn` learns; the labels after."""
        frames.check(y, self.targets, self.conventions, "y")
        lessons, labels = self.task.lessons(y, rows, slice(every - 1, None, every))
        if self.missing and lessons.dtype.kind == "f":  # quantities, and not class numbers
            self.feed.refuse_missing(lessons, "y")
        return lessons, labels

    def with_state(self, state: bytes, labels: Sequence[Label] | None) -> Self:
        """This model as a board holds it, with all that it has learned there."""
        known = None if self.labels is None or labels is None else tuple(labels)
        return replace(self, state=bytes(state), labels=known, floats=None)

    def save(self, path: str | os.PathLike[str]) -> None:
        write_atomically(path, self.to_bytes())

    def export(
        self, folder: str | os.PathLike[str], *, name: str, board: str, firmware: str | None = None
    ) -> "Export":
        """Write the files that a board needs to `folder`, to copy by hand."""
        from microdelta.export import export  # loads the compiler

        return export(self, folder, name=name, board=board, firmware=firmware)

    @functools.cached_property
    def _stream(self) -> Callable[[Any], Any]:
        return self.feed.stream()

    def export_c(self, folder: str | os.PathLike[str], *, name: str) -> "CExport":
        """Write NAME.h and NAME.c, which predict and learn exactly as this model does."""
        from microdelta.c_export import export_c

        return export_c(self, folder, name)

    def restore(self, saved: bytes, labels: Sequence[Label] = ()) -> Self:
        """This model with the state that its C export has saved. `labels` name any new classes."""
        from microdelta.c_export import restore

        return restore(self, saved, labels)

    def _learner(self) -> Learner:
        return Learner(self.network, self.state)

    def _blocks(self, rows: Floats) -> list[Floats]:
        return np.array_split(rows, 1 + len(rows) * max(self.network.shape) // BLOCK_VALUES)

    def _each_block(self, work: Callable[[Ints], Ints], X: Any) -> Ints:
        scaled = self._learner().scaled
        return np.concatenate([work(scaled(part)) for part in self._blocks(self.rows(X))])


def _some(predicted: NDArray[Any]) -> NDArray[Any]:
    if not len(predicted):
        raise MicrodeltaError("There are no rows to score. Give at least one.")
    return predicted


def load(path: str | os.PathLike[str]) -> Model:
    """Open a model file. Nothing in it is run."""
    try:
        with open(path, "rb") as file:
            content = file.read(container.MAX_BYTES + 1)
    except OSError as error:
        raise MicrodeltaError(
            f"Cannot open {path}: {error.strerror}. Give a file that `microdelta train` wrote."
        ) from error
    return Model.from_bytes(content, str(path))
