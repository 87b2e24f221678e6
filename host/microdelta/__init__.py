"""Train on a laptop, run and keep learning on a MicroPython board."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from microdelta.blank import new as new
    from microdelta.board import Board as Board
    from microdelta.board import connect as connect
    from microdelta.data import Dataset as Dataset
    from microdelta.estimators import Classifier as Classifier
    from microdelta.estimators import Regressor as Regressor
    from microdelta.fitting import fit as fit
    from microdelta.fitting import train as train
    from microdelta.importing import from_onnx as from_onnx
    from microdelta.importing import from_sklearn as from_sklearn
    from microdelta.importing import from_weights as from_weights
    from microdelta.model import Model as Model
    from microdelta.model import load as load
    from microdelta.training import Options as Options
    from microdelta_firmware.errors import MicrodeltaError as MicrodeltaError

# Each name is imported on first use, so that `microdelta --help` never waits for NumPy.
_EXPORTS = {
    "Board": "microdelta.board",
    "connect": "microdelta.board",
    "Dataset": "microdelta.data",
    "MicrodeltaError": "microdelta_firmware.errors",
    "Model": "microdelta.model",
    "load": "microdelta.model",
    "fit": "microdelta.fitting",
    "Options": "microdelta.training",
    "train": "microdelta.fitting",
    "new": "microdelta.blank",
    "Classifier": "microdelta.estimators",
    "Regressor": "microdelta.estimators",
    "from_onnx": "microdelta.importing",
    "from_sklearn": "microdelta.importing",
    "from_weights": "microdelta.importing",
}

__all__ = list(_EXPORTS)


def __getattr__(name: str) -> Any:
    if name not in _EXPORTS:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(_EXPORTS[name]), name)


def __dir__() -> list[str]:
    return __all__
