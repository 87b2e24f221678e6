"""A fitted scikit-learn MLP or linear model, with the scaler before it."""

from typing import Any

import numpy as np

from microdelta import data
from microdelta.importing.assembly import assemble
from microdelta.importing.chain import Affine, Chain, numbers
from microdelta.model import Model
from microdelta_firmware.errors import MicrodeltaError

AGREEMENT = 0.95  # of X's rows; the rest may hold glitches, which saturate here
TOLERANCE = 1e-3  # of a deviation


def from_sklearn(
    estimator: Any, X: Any, y: Any = None, *, scaler: Any = None, **options: Any
) -> Model:
    """A model from a fitted MLP or linear model, or a pipeline that ends in one.

    X: typical readings as the pipeline or `scaler` takes them, such as the training rows; they set
    the fixed-point ranges. y, if given, helps to choose the bits.
    `options`: bits, learn, replay and spare_classes.
    """
    steps = [] if scaler is None else [scaler]
    fitted_on = getattr(estimator if scaler is None else scaler, "feature_names_in_", ())
    if len(fitted_on) and hasattr(X, "columns"):
        X = type(X)(dict(zip(fitted_on, data.readings(X, list(fitted_on)).T, strict=True)))
    while hasattr(estimator, "steps"):
        *before, estimator = (step for _, step in estimator.steps)
        steps += [step for step in before if step not in (None, "passthrough")]
    layers = _dense_layers(estimator)
    chain, weights = Chain((), _as_affine(steps, X)), layers[0].weights
    if weights.shape[1] != len(chain.end):
        raise MicrodeltaError(
            f"The {type(estimator).__name__} takes {weights.shape[1]} columns, and X gives it "
            f"{len(chain.end)}. Give rows like those that it was fitted on."
        )
    activation = getattr(estimator, "activation", "linear")
    for layer in layers[:-1]:
        chain = chain.then(layer).activated(activation)
    model = assemble(chain.then(layers[-1]), getattr(estimator, "classes_", None), X, y, options)
    if not _agrees(model, X, estimator.predict(_transform(steps, X))):
        raise MicrodeltaError(
            f"This {type(estimator).__name__} does more than its weights say, so the import would "
            "predict something else. Use microdelta.train on its data."
        )
    return model


def _dense_layers(estimator: Any) -> list[Affine]:
    if hasattr(estimator, "coefs_"):
        return [
            Affine(numbers(w.T), numbers(b))
            for w, b in zip(estimator.coefs_, estimator.intercepts_, strict=True)
        ]
    if hasattr(estimator, "coef_") and hasattr(estimator, "intercept_"):
        weights = np.atleast_2d(estimator.coef_)
        return [Affine(numbers(weights), np.zeros(len(weights)) + estimator.intercept_)]
    raise MicrodeltaError(
        f"This {type(estimator).__name__} has no weights to import. Give a fitted MLP or linear "
        "model, or a pipeline that ends in one."
    )


def _transform(steps: list[Any], X: Any) -> Any:
    for step in steps:
        X = step.transform(X)
    return X


def _as_affine(steps: list[Any], X: Any) -> Affine:
    """The steps as matrix @ reading + offset, found by moving one column at a time."""
    x = data.from_arrays(X).x
    center, move = x.mean(axis=0), np.where(np.ptp(x, axis=0) > 0, x.std(axis=0), 1)
    probes = np.vstack([center, center + np.diag(move)])
    if hasattr(X, "columns"):
        probes = type(X)(dict(zip(X.columns, probes.T, strict=True)))
    try:
        answers, real = (np.asarray(_transform(steps, each), np.float64) for each in (probes, X))
    except (TypeError, ValueError) as error:
        raise MicrodeltaError(f"The scaler cannot take rows like X: {error}") from error
    matrix = (answers[1:] - answers[0]).T / move
    offset = answers[0] - matrix @ center
    if not np.allclose(x @ matrix.T + offset, real, 1e-5, TOLERANCE * real.std(axis=0) + 1e-9):
        raise MicrodeltaError(
            "Only linear steps, such as scalers and PCA, fold into a network, and these are not: "
            f"{', '.join(type(step).__name__ for step in steps)}. Use microdelta.train on the data."
        )
    return Affine(matrix, offset)


def _agrees(model: Model, X: Any, original: Any) -> bool:
    ours = model.predict_float(X)
    if original.size != ours.size:
        return False
    if model.labels is not None:
        return model.score(ours, original) >= AGREEMENT
    original = original.reshape(ours.shape)
    close = np.isclose(ours, original, 1e-5, TOLERANCE * original.std(axis=0))
    return bool(close.mean() >= AGREEMENT)
