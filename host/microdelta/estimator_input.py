"""What scikit-learn expects an estimator to refuse, in the words and types that it looks for."""

import sys
import warnings
from typing import Any

import numpy as np

from microdelta_firmware.errors import MicrodeltaError


class NotNumbers(MicrodeltaError, TypeError):
    """X holds objects that are neither numbers nor text."""


def not_fitted(name: str) -> MicrodeltaError:
    """Also scikit-learn's own error, for a program that has loaded it and so may catch it."""
    base = getattr(sys.modules.get("sklearn.exceptions"), "NotFittedError", AttributeError)
    kind: type[MicrodeltaError] = type("NotFittedError", (MicrodeltaError, base), {})
    return kind(f"This {name} is not fitted yet. Call fit first.")


def rows(X: Any, name: str, columns: int | None = None) -> Any:
    """X as a frame or a 2-D array. `columns` is how many a fitted estimator called `name` takes."""
    if hasattr(X, "nnz"):
        raise MicrodeltaError("X is sparse, and sparse data is not supported. Give X.toarray().")
    if hasattr(X, "keys") and columns:  # matched by name
        return X
    try:
        array = np.asarray(X)
    except ValueError as error:
        raise MicrodeltaError("X must have rows of one length.") from error
    if array.ndim != 2:
        raise MicrodeltaError(
            f"X must have the shape (rows, inputs), and has {array.shape}. Reshape your data with "
            "X.reshape(-1, 1) for one input, or X.reshape(1, -1) for one row."
        )
    if not array.size:
        lacking = "feature" if len(array) else "sample"
        raise MicrodeltaError(
            f"X has 0 {lacking}(s) (shape={array.shape}) while a minimum of 1 is required."
        )
    if columns not in (None, array.shape[1]):
        raise MicrodeltaError(
            f"X has {array.shape[1]} features, but {name} is expecting {columns} features as input."
        )
    _check_values(array)
    return X if hasattr(X, "columns") or array.dtype.kind == "U" else array


def _check_values(array: Any) -> None:
    if array.dtype.kind == "c":
        raise MicrodeltaError("Complex data not supported. Give each part a column of its own.")
    if array.dtype.kind == "f" and not np.isfinite(array).all():
        row, column = np.argwhere(~np.isfinite(array))[0]
        raise MicrodeltaError(
            f"X[{row}, {column}] is NaN or inf. Leave that row out, or fill it in."
        )
    for kind in set(map(type, array.flat)) if array.dtype == object else ():
        if not issubclass(kind, str) and not hasattr(kind, "__float__"):
            raise NotNumbers(
                f"Each argument must be a string or a number, and X holds a {kind.__name__}."
            )


def answers(y: Any, name: str) -> Any:
    if y is None:
        raise MicrodeltaError(f"{name} requires y to be passed, but the target y is None.")
    return y if hasattr(y, "__len__") else np.asarray(y)


def labels(y: Any) -> Any:
    values = np.asarray(answers(y, "Classifier"))
    if values.dtype.kind == "f" and np.isfinite(values).all() and np.any(values % 1):
        raise MicrodeltaError(
            "y is continuous, and a Classifier needs labels. Use a Regressor, or give the labels "
            "as text or whole numbers."
        )
    if values.shape[1:] == (1,):
        kind = getattr(sys.modules.get("sklearn.exceptions"), "DataConversionWarning", UserWarning)
        text = "A column-vector y was passed when a 1d array was expected. Give y.ravel()."
        warnings.warn(text, kind, stacklevel=3)
    return y if hasattr(y, "__len__") else values
