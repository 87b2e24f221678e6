"""A regression's part of the report: each target's residuals."""

from typing import Any

import numpy as np
from markupsafe import Markup
from numpy.typing import NDArray

from microdelta import scores
from microdelta.data import Dataset
from microdelta.model import Model
from microdelta.report import charts
from microdelta.report.heads import trained
from microdelta.report.heads.part import Part
from microdelta.report.sections import section

MOST_TARGETS = 8


def part(model: Model, samples: Dataset) -> Part:
    assert samples.y is not None
    predicted = model.predict(samples.x)
    sections = [
        trained.validation(model),
        trained.learning_curve(model),
        _residuals(samples.targets, samples.y, predicted.reshape(samples.y.shape)),
        trained.rounding(model, samples, predicted, _gap),
    ]
    return Part(trained.headline(model, samples, predicted), trained.description(model), sections)


def _gap(fixed: NDArray[Any], floating: NDArray[Any]) -> str:
    typical = scores.rmse(fixed, floating)
    return f"by {typical:.3g} RMS, and by {np.abs(fixed - floating).max():.3g} at most"


def _residuals(names: tuple[str, ...], wanted: NDArray[Any], predicted: NDArray[Any]) -> Markup:
    targets = [
        {
            "name": name,
            "rmse": scores.rmse(found, true),
            "mean": (found - true).mean(),
            "worst": np.abs(found - true).max(),
            "chart": charts.residuals(true, found),
        }
        for name, true, found in zip(names[:MOST_TARGETS], wanted.T, predicted.T, strict=False)
    ]
    return section("residuals", targets=targets, more=len(names) > MOST_TARGETS)
