"""Networks that were trained elsewhere, as models."""

from microdelta.importing.exchange import from_onnx
from microdelta.importing.scikit import from_sklearn
from microdelta.importing.weights import from_weights

__all__ = ["from_onnx", "from_sklearn", "from_weights"]
