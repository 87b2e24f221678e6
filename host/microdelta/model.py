"""A trained model on the host. It predicts and learns exactly as a board does."""

import os
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING, Any, Self

import numpy as np
from numpy.typing import NDArray

from microdelta import data, model_file, scores, windows
from microdelta.answers import class_numbers, label_array, quantities
from microdelta.data import Label
from microdelta.files import write_atomically
from microdelta.training.floats import FloatNetwork
from microdelta.training.history import History
from microdelta_firmware.errors import MicrodeltaError
from microdelta_firmware.model.network import Network
from microdelta_firmware.model.scaling import Floats, Ints
from microdelta_firmware.model.state import initial_state
from microdelta_firmware.model.tables import ONE
from microdelta_firmware.reference import forward
from microdelta_firmware.reference.learner import Learner
from udelta.labels import MAX_LABEL

if TYPE_CHECKING:
    from microdelta.export import Export

Progress = Callable[[int, int], None]  # (done, total)

BLOCK_VALUES = 1 << 17  # of the widest layer, worked on at a time: they stay in the cache


@dataclass(eq=False, repr=False)
class Model:
    """X is rows of readings in the sensors' own units: an array, nested lists or a data frame.

    For a window model it is a sequence of recordings. y holds labels, or quantities.
    """

    network: Network  # as it was trained
    inputs: tuple[str, ...]
    targets: tuple[str, ...]
    labels: tuple[Label, ...] | None  # with those added by learning; None for regression
    state: bytes = b""  # all that learning changes. Left out, it is that of the trained network
    floats: FloatNetwork | None = None  # None once the model has learned, or was pulled
    history: History = field(default=History())
    missing: tuple[str, ...] = ()  # the values that stood for no reading in the training files

    def __post_init__(self) -> None:
        fresh = initial_state(self.network)
        self.state = self.state or fresh
        if len(self.state) != len(fresh) or not self._fits_together():
            raise MicrodeltaError("The model's parts do not fit together. Train it again.")

    def __repr__(self) -> str:
        shape = "-".join(map(str, self.network.shape))
        task = "regression" if self.labels is None else f"{len(self.labels)} classes"
        return f"<Model {shape}, {task}, {self.network.bits} bits, {self.steps} steps learned>"

    @property
    def steps(self) -> int:
        """How many samples it has learned since training."""
        return self._learner().steps

    def rows(self, X: Any) -> Floats:
        """What the input scaling is given: checked readings, or each window's features."""
        if self.network.window is None:
            return data.readings(X, self.inputs)
        return windows.rows(self.network.window, X, self.inputs)

    def scaled(self, X: Any) -> Ints:
        """The integers that the first layer is given, (rows, inputs)."""
        return forward.scale(self.network.inputs, self.rows(X))

    def predict(self, X: Any) -> NDArray[Any]:
        """Labels (rows,), or quantities: (rows,) for one target and (rows, targets) for more."""
        return self._answers(self._each_block(self._learner().predict, X))

    def predict_float(self, X: Any) -> NDArray[Any]:
        """As `predict`, by the network before it was rounded to integers."""
        if self.floats is None:
            raise MicrodeltaError("This model has learned, so it is integers only. Use predict.")
        found = np.concatenate([self.floats.predict(part) for part in self._blocks(self.rows(X))])
        return _squeezed(found) if self.labels is None else label_array(self.labels)[found]

    def predict_proba(self, X: Any) -> Floats:
        """Each label's probability, (rows, labels)."""
        last, total = self.network.layers[-1], self._class_scores(X)
        if last.activation == "softmax":
            odds = forward.odds(last, total)
        else:  # how far each output is on
            off, on = last.off_on
            odds = forward.clip(forward.activate(last, total), off, on) - off
        shares: Floats = odds.astype(np.float64)
        # The winner stays ahead where rounding makes a tie, or every output is off.
        shares[np.arange(len(total)), total.argmax(axis=1)] += 1 / ONE
        shares /= shares.sum(axis=1, keepdims=True)
        return shares

    def confidence(self, X: Any) -> Floats:
        """What a board gives as `model.confidence` after each row, 0 to 1."""
        return forward.confidence(self.network.layers[-1], self._class_scores(X)) / ONE

    def evaluate(self, X: Any, y: Any) -> dict[str, Any]:
        """`rows`, and `accuracy` and `float_accuracy` or `rmse` and `float_rmse`."""
        predicted, name = self.predict(X), scores.metric(self.labels is not None)
        floating = None if self.floats is None else self.score(self.predict_float(X), y)
        return {"rows": len(predicted), name: self.score(predicted, y), f"float_{name}": floating}

    def score(self, predicted: NDArray[Any], y: Any) -> float:
        """The accuracy or RMSE of this model's predictions. A label that it lacks counts wrong."""
        rows = len(predicted)
        if not rows:
            raise MicrodeltaError("There are no rows to score. Give at least one.")
        if self.labels is None:
            return scores.score(predicted, quantities(y, rows, self.targets), classify=False)
        found, wanted = (class_numbers(self.labels, each, rows)[0] for each in (predicted, y))
        return scores.score(found, wanted, classify=True)

    def class_numbers(self, y: Any) -> Ints:
        """Each label's place in `labels`, or -1."""
        labels = self._classes()
        numbers, _ = class_numbers(labels, y, len(y))
        return np.where(numbers < len(labels), numbers, -1)

    def learn(
        self, X: Any, y: Any, every: int = 1, progress: Progress | None = None
    ) -> NDArray[Any]:
        """Predict each row, and learn the last of each `every` rows. Returns the predictions.

        A new label takes a spare output. If anything is refused, nothing has been learned.
        """
        self.check_can_learn(every)
        x, learner = self.scaled(X), self._learner()
        wanted, labels = self.lessons(y, len(x), every)
        found = [learner.predict(x[:0])]
        for lesson, start in enumerate(range(0, len(x), every)):
            found.append(learner.predict(x[start : start + every]))
            if lesson < len(wanted):
                learner.learn(x[start + every - 1], wanted[lesson])
            if progress:
                progress(min(start + every, len(x)), len(x))
        self.state, self.labels, self.floats = learner.state, labels, None
        return self._answers(np.concatenate(found))

    def check_can_learn(self, every: int) -> None:
        if self.network.learning is None:
            raise MicrodeltaError("This model cannot learn. Train it again with --learn all.")
        if not isinstance(every, int | np.integer) or every < 1:
            raise MicrodeltaError(f"every cannot be {every!r}. Give a whole number from 1.")

    def lessons(self, y: Any, rows: int, every: int) -> tuple[Ints, tuple[Label, ...] | None]:
        """The class numbers or scaled targets of the rows that `learn` learns; the labels after."""
        taught = slice(every - 1, None, every)
        if self.labels is None:
            assert self.network.targets is not None
            wanted = quantities(y, rows, self.targets)[taught]
            return forward.scale(self.network.targets, wanted), None
        numbers, labels = class_numbers(self.labels, y, rows, taught)
        if len(labels) > (outputs := self.network.layers[-1].rows):
            needed = len(labels) - self.network.classes
            raise MicrodeltaError(
                f"No spare output is left for the new label {labels[outputs]!r}. Check its "
                f"spelling, or train again with --spare-classes {needed}."
            )
        return numbers, labels

    def with_state(self, state: bytes, labels: Sequence[Label] | None) -> Self:
        """This model as a board holds it, with all that it has learned there."""
        known = None if self.labels is None or labels is None else tuple(labels)
        return replace(self, state=bytes(state), labels=known, floats=None)

    def to_bytes(self, floats: bool = True) -> bytes:
        """The model file. The same model always gives the same bytes."""
        stored = replace(self, floats=self.floats if floats else None)
        if stored.state == initial_state(self.network):
            stored.state = b""
        return model_file.encode(stored)

    @classmethod
    def from_bytes(cls, content: bytes, name: str = "This file") -> Self:
        return model_file.decode(cls, content, name)

    def save(self, path: str | os.PathLike[str]) -> None:
        write_atomically(path, self.to_bytes())

    def export(
        self, folder: str | os.PathLike[str], *, name: str, board: str, firmware: str | None = None
    ) -> "Export":
        """Write the files that a board needs to `folder`, to copy by hand."""
        from microdelta.export import export  # loads the compiler

        return export(self, folder, name=name, board=board, firmware=firmware)

    def _fits_together(self) -> bool:
        network, classes = self.network, self._learner().classes
        columns = len(network.inputs) if network.window is None else network.window.channels
        if self.labels is None:
            outputs_fit = classes == network.classes == 0 and len(self.targets) == network.shape[-1]
        else:
            usable = {label for label in self.labels if 0 < len(str(label)) <= MAX_LABEL}
            outputs_fit = 0 < classes == len(self.labels) == len(usable)
        return (
            outputs_fit
            and classes <= network.layers[-1].rows
            and len(self.inputs) == columns
            and (self.floats is None or self.floats.is_twin_of(network))
        )

    def _learner(self) -> Learner:
        return Learner(self.network, self.state)

    def _classes(self) -> tuple[Label, ...]:
        if self.labels is None:
            raise MicrodeltaError("This model predicts quantities, not classes. Use predict.")
        return self.labels

    def _class_scores(self, X: Any) -> Ints:
        self._classes()
        return self._each_block(self._learner().scores, X)

    def _blocks(self, rows: Floats) -> list[Floats]:
        return np.array_split(rows, 1 + len(rows) * max(self.network.shape) // BLOCK_VALUES)

    def _each_block(self, work: Callable[[Ints], Ints], X: Any) -> Ints:
        scaling = self.network.inputs
        return np.concatenate(
            [work(forward.scale(scaling, part)) for part in self._blocks(self.rows(X))]
        )

    def _answers(self, outputs: Ints) -> NDArray[Any]:
        if self.network.targets is None:
            return label_array(self._classes())[outputs]
        return _squeezed(forward.unscale(self.network.targets, outputs))


def _squeezed(values: NDArray[Any]) -> NDArray[Any]:
    return values[:, 0] if values.shape[1] == 1 else values


def load(path: str | os.PathLike[str]) -> Model:
    """Open a model file. Nothing in it is run."""
    try:
        with open(path, "rb") as file:
            content = file.read(model_file.MAX_BYTES + 1)
    except OSError as error:
        raise MicrodeltaError(
            f"Cannot open {path}: {error.strerror}. Give a file that `microdelta train` wrote."
        ) from error
    return Model.from_bytes(content, str(path))
