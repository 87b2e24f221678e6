"""What the host does differently for each front end."""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from typing import Any, ClassVar

from microdelta.data import Dataset
from microdelta_firmware.model.fronts import Front
from microdelta_firmware.model.scaling import Floats


@dataclass(frozen=True)
class Feed(ABC):
    """Between a user's readings, X, and a network's inputs."""

    SAMPLES: ClassVar[str]  # what it calls the things that a model predicts on
    KEEPS_LINES: ClassVar[bool] = True  # whether each row of a file is one of them

    front: Front
    inputs: tuple[str, ...]

    def samples(self, dataset: Dataset) -> Dataset:
        """The rows of files, as the things that the model predicts on."""
        return dataset

    @abstractmethod
    def rows(self, X: Any) -> Floats:
        """What the first layer's scaling is given, (samples, inputs)."""
