"""One self-contained HTML page about a model."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from microdelta import scores
from microdelta.data import Dataset
from microdelta.data.select import ranges
from microdelta.data.table import listing
from microdelta.model import Model, Progress
from microdelta.report import charts
from microdelta.report.boards import board_costs
from microdelta.report.errors import errors
from microdelta.report.markup import Html, page, picture, section, table, tag
from microdelta.summary import SCORE_NAMES, describe, output_names, score_text, validation_scores

MOST_INPUTS = 15  # in the table of saturation


def render(model: Model, samples: Dataset, name: str, progress: Progress | None = None) -> str:
    """The page for labelled rows from `data.for_model`, cut into windows if the model has them."""
    predicted = model.predict(samples.x)
    return page(
        name,
        _summary(model, samples, predicted),
        _validation(model),
        _learning_curve(model),
        errors(samples, predicted),
        _rounding(model, samples, predicted),
        _saturation(model, samples),
        board_costs(model, progress),
    )


def _summary(model: Model, samples: Dataset, predicted: NDArray[Any]) -> Html:
    classify = model.labels is not None
    score = score_text(model.score(predicted, samples.answers), classify)
    unit = "rows" if model.network.window is None else "windows"
    learned = f" It has learned {model.steps:,} samples since training." if model.steps else ""
    lead = tag("strong", f"{score} {SCORE_NAMES[classify]}"), f" on {len(samples):,} {unit}"
    return tag(
        "header",
        tag("p", *lead, ", in the integers that a board uses.", class_="lead"),
        tag("p", f"This is {describe(model)}, predicting {listing(output_names(model))}.{learned}"),
        tag("p", f"Its inputs, in order: {listing(model.inputs)}."),
        tag("ul", *(tag("li", note) for note in samples.notes)),
    )


def _validation(model: Model) -> Html:
    validation, classify = model.history.validation, model.labels is not None
    if validation is None:
        return section("Validation", "No rows were held out when this model was made.")
    rows = [(name, score_text(score, classify)) for name, score in validation_scores(model)]
    return section(
        "Validation",
        f"In training, {validation.rows:,} of {model.history.rows:,} samples were held out of a "
        f"first run: {validation.method}.",
        table(("", SCORE_NAMES[classify]), rows),
        model.history.note,
    )


def _learning_curve(model: Model) -> Html:
    if not model.history.curve:
        return section("Learning curve", "This model was trained elsewhere, so it has none.")
    chart = picture(charts.learning_curve(model.history), "Loss against epochs of training")
    return section("Learning curve", chart)


def _rounding(model: Model, samples: Dataset, predicted: NDArray[Any]) -> Html:
    title, classify = "Float against fixed point", model.labels is not None
    if model.floats is None:
        return section(title, "This model has learned, or comes from a board: it is integers only.")
    floating = model.predict_float(samples.x)
    rows = [
        (name, score_text(model.score(found, samples.answers), classify))
        for name, found in (("float", floating), (f"{model.network.bits}-bit weights", predicted))
    ]
    if classify:
        gap = f"They differ on {np.sum(floating != predicted):,} of {len(samples):,} predictions."
    else:
        gap = (
            f"They differ by {scores.score(predicted, floating, classify=False):.3g} RMS, "
            f"and by {np.abs(predicted - floating).max():.3g} at most."
        )
    return section(title, table(("", SCORE_NAMES[classify]), rows), gap)


def _saturation(model: Model, samples: Dataset) -> Html:
    scaling, window = model.network.inputs, model.network.window
    names = model.inputs if window is None else window.feature_names(model.inputs)
    values = model.rows(samples.x)
    low, high = ranges.ends(scaling)
    under, over = values < low, values > high
    if not (outside := (under | over).any(axis=1)).any():
        return section("Saturated inputs", "None: every value is within the model's range.")
    below, above = under.mean(axis=0), over.mean(axis=0)
    worst = [i for i in np.argsort(-below - above, kind="stable") if below[i] or above[i]]
    rows = [
        (names[i], f"{low[i]:.4g} to {high[i]:.4g}", _share(below[i]), _share(above[i]))
        for i in worst[:MOST_INPUTS]
    ]
    return section(
        "Saturated inputs",
        f"{outside.sum():,} of {len(samples):,} samples ({_share(outside.mean())}) have a value "
        "outside the model's range, which it sees as the end of that range. Where that is common, "
        "the sensor has moved since training: train again with such readings.",
        table(("input", "range", "below", "above"), rows),
        f"{len(worst) - MOST_INPUTS:,} more inputs saturate less often."
        * (len(worst) > MOST_INPUTS),
    )


def _share(share: float) -> str:
    return "-" if not share else "<0.1%" if share < 0.001 else f"{share:.1%}"
