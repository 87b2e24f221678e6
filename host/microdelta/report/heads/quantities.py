"""A regression's part of the report: each target's residuals."""

from typing import Any

import numpy as np
from markupsafe import Markup
from numpy.typing import NDArray

from microdelta import scores
from microdelta.data import Dataset
from microdelta.feeds.lagged import LagFeed
from microdelta.model import Model
from microdelta.report import charts
from microdelta.report.heads import trained
from microdelta.report.heads.part import Part
from microdelta.report.saturation import saturation
from microdelta.report.sections import section

MOST_TARGETS = 8


def part(model: Model, samples: Dataset) -> Part:
    assert samples.y is not None
    predicted = model.predict(samples.x)
    sections = [
        trained.validation(model),
        trained.learning_curve(model),
        _residuals(samples.targets, samples.y, predicted.reshape(samples.y.shape)),
        *_simulation(model, samples),
        *trained.unfamiliar(model, samples, predicted),
        trained.rounding(model, samples, predicted, _gap),
        saturation(model, samples),
    ]
    worst = model.task.score_text(scores.max_error(predicted, samples.y))
    headline = f"{trained.headline(model, samples, predicted)}, {worst} at worst"
    return Part(headline, trained.description(model), sections)


def _simulation(model: Model, samples: Dataset) -> list[Markup]:
    feed = model.feed
    if not isinstance(feed, LagFeed):
        return []
    assert samples.y is not None
    simulated = feed.simulated(samples.x, samples.y)
    targets = [
        {"name": name, "rmse": scores.rmse(found, true), "chart": charts.simulation(true, found)}
        for name, true, found in zip(
            samples.targets[:MOST_TARGETS], samples.y.T, simulated.T, strict=False
        )
    ]
    return [section("simulation", targets=targets, lags=feed.front.lags.count)]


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
