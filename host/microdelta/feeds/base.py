"""What the host does differently for each front end."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, ClassVar

import numpy as np
from numpy.typing import NDArray

from microdelta import data
from microdelta.data import Conventions, Dataset
from microdelta_firmware.errors import MicrodeltaError
from microdelta_firmware.model.fronts import Front
from microdelta_firmware.model.scaling import Floats
from microdelta_firmware.reference.forward import unscale
from microdelta_firmware.reference.learner import Learner

_EXAMPLES = 4


@dataclass(frozen=True)
class TimedCall:
    """A method of a board's model, and what to call it with, in turn."""

    method: str
    rows: NDArray[Any]
    code: str = "f"  # of the array that each row becomes; "" for a list
    least: int = 1  # calls


@dataclass(frozen=True)
class Feed(ABC):
    """Between a user's readings, X, and a network's inputs."""

    SAMPLES: ClassVar[str]  # what it calls the things that a model predicts on
    KEEPS_LINES: ClassVar[bool] = True  # whether each row of a file is one of them

    front: Front
    inputs: tuple[str, ...]
    conventions: Conventions
    targets: tuple[str, ...]
    learner: Callable[[], Learner]  # for a front end that is fed the outputs
    missing: tuple[float, ...] = ()  # the numbers that stand for no reading

    def samples(self, dataset: Dataset) -> Dataset:
        """The rows of files, as the things that the model predicts on."""
        return dataset

    @abstractmethod
    def rows(self, X: Any) -> Floats:
        """What the first layer's scaling is given, (samples, inputs)."""

    def readings(self, X: Any) -> Floats:
        """X as (readings, inputs), checked as a board checks them."""
        x = data.readings(X, self.inputs, self.conventions)
        if self.missing:
            plain = self.conventions.columns(self.inputs)  # not the 0 or 1 of a word
            self.refuse_missing(x[:, [name in plain for name in self.inputs]], "X")
        return x

    def refuse_missing(self, values: Floats, what: str) -> None:
        with np.errstate(over="ignore"):
            found = values[np.isin(values.astype(np.float32), np.array(self.missing, np.float32))]
        if found.size:
            raise MicrodeltaError(
                f"{what} holds {found[0]:g}, which training was told means no reading (--missing). "
                "Leave those rows out, or fill the gaps."
            )

    def feature_names(self) -> tuple[str, ...]:
        raise MicrodeltaError("Only a model that was trained with --window has features.")

    def measured(self, X: Any, y: Any) -> Any:
        """X, for a model that is told each answer in y after it has predicted it."""
        return X

    def scored(self, X: Any, y: Any) -> tuple[Any, Any]:
        """The same, and y, without the samples that it cannot be expected to get right."""
        return X, y

    def figures(self, X: Any, y: Any) -> dict[str, Any]:
        """Its own keys of `eval --json`, for what `scored` gives."""
        return {}

    def for_board(self, X: Any) -> NDArray[Any]:
        """What a board's `predict` is given for each sample, in a form that is still an X."""
        return self.rows(X)

    def examples(self, random: np.random.Generator) -> NDArray[Any]:
        """A few made-up samples, as `for_board` gives them."""
        return self.random_readings(_EXAMPLES, random)

    def timed_calls(self, random: np.random.Generator) -> dict[str, TimedCall]:
        """What `bench` times beside `predict` of an array and `learn`, by its field in `Timing`."""
        return {"predict_list_us": TimedCall("predict", self.examples(random), "")}

    def random_readings(self, count: int, random: np.random.Generator) -> NDArray[Any]:
        """Values from the middle half of each column's range, in its own units."""
        scaling = self.front.reading
        scaled = random.integers(scaling.low // 2, scaling.high // 2 + 1, (count, len(scaling)))
        return unscale(scaling, scaled)

    def stream(self) -> Callable[[Any], Any]:
        """A new stream: given each reading in turn, it gives the X of a sample, or None."""
        raise MicrodeltaError("Only a model of windows takes `push`. Use predict.")
