"""Train on a laptop, run and keep learning on a MicroPython board."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from microdelta.data import Dataset as Dataset
    from microdelta.fitting import train as train
    from microdelta.model import Model as Model
    from microdelta.model import load as load
    from microdelta_firmware.errors import MicrodeltaError as MicrodeltaError

# Each name is imported on first use, so that `microdelta --help` never waits for NumPy.
_EXPORTS = {
    "Dataset": "microdelta.data",
    "MicrodeltaError": "microdelta_firmware.errors",
    "Model": "microdelta.model",
    "load": "microdelta.model",
    "train": "microdelta.fitting",
}

__all__ = list(_EXPORTS)


def __getattr__(name: str) -> Any:
    if name not in _EXPORTS:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(_EXPORTS[name]), name)


def __dir__() -> list[str]:
    return __all__
