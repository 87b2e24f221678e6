"""Networks that were trained elsewhere, as models."""

from microdelta.importing.scikit import from_sklearn
from microdelta.importing.weights import from_weights

__all__ = ["from_sklearn", "from_weights"]
