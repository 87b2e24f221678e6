"""The sections that every trained network has, whatever it predicts."""

from collections.abc import Callable
from typing import Any

from markupsafe import Markup
from numpy.typing import NDArray

from microdelta.data import Dataset
from microdelta.data.table import listing
from microdelta.model import Model
from microdelta.report import charts
from microdelta.report.sections import section
from microdelta.summary import describe, output_names, validation_scores

# From the fixed-point predictions and the float ones, the words that follow "They differ".
Gap = Callable[[NDArray[Any], NDArray[Any]], str]


def headline(model: Model, samples: Dataset, predicted: NDArray[Any]) -> str:
    return f"{_text(model, model.score(predicted, samples.answers))} {_measure(model)}"


def description(model: Model) -> str:
    return f"This is {describe(model)}, predicting {listing(output_names(model))}."


def validation(model: Model) -> Markup:
    scores = [(name, _text(model, score)) for name, score in validation_scores(model)]
    return section("validation", history=model.history, measure=_measure(model), scores=scores)


def learning_curve(model: Model) -> Markup:
    chart = charts.learning_curve(model.history) if model.history.curve else None
    return section("learning_curve", chart=chart)


def rounding(model: Model, samples: Dataset, predicted: NDArray[Any], gap: Gap) -> Markup:
    if model.floats is None:
        return section("rounding", scores=())
    floating = model.predict_float(samples.x)
    scores = [
        (name, _text(model, model.score(found, samples.answers)))
        for name, found in (("float", floating), (f"{model.network.bits}-bit weights", predicted))
    ]
    return section("rounding", measure=_measure(model), scores=scores, gap=gap(predicted, floating))


def unfamiliar(model: Model, samples: Dataset, predicted: NDArray[Any]) -> list[Markup]:
    if model.network.familiarity is None:
        return []
    familiar = model.familiar(samples.x)
    scores = [
        (name, _text(model, model.score(predicted[rows], samples.answers[rows])))
        for name, rows in (("familiar", familiar), ("unfamiliar", ~familiar))
        if rows.any()
    ]
    count, measure = int((~familiar).sum()), _measure(model)
    return [section("unfamiliar", count=count, rows=len(samples), measure=measure, scores=scores)]


def _text(model: Model, score: float) -> str:
    return model.task.score_text(score)


def _measure(model: Model) -> str:
    return model.task.SCORE_NAME
