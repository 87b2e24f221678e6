"""A model and its scores in words, for the terminal and the report."""

from collections.abc import Mapping
from typing import Any

from microdelta import recall
from microdelta.data import Dataset, Label
from microdelta.data.labels import FILE_NAME, FOLDER_NAME
from microdelta.model import Model


def describe(model: Model) -> str:
    return model.task.description


def output_names(model: Model) -> list[str]:
    return ["label" if name in (FILE_NAME, FOLDER_NAME) else name for name in model.targets]


def further_errors(figures: Mapping[str, Any]) -> list[str]:
    """What a regression has beside its RMSE, from the keys of `eval --json` or of a validation."""
    sentences = {
        "max_error": "The worst error is {:.4g}.",
        "simulation_rmse": "Fed its own outputs in place of the measured ones, its RMSE is {:.4g}.",
    }
    return [
        text.format(figures[key]) for key, text in sentences.items() if figures.get(key) is not None
    ]


def doubts(model: Model, figures: Mapping[str, Any]) -> list[str]:
    """What the model makes of strange samples, from the keys of `eval --json`."""
    sentences = {
        "detected": "It detects {:.1%} of the marked faults.",
        "false_alarms": "It raises a false alarm on {:.1%} of the normal samples.",
        "auroc": "Its AUROC, the chance that a fault scores above a normal sample, is {:.3f}.",
    }
    lines = [text.format(figures[k]) for k, text in sentences.items() if figures.get(k) is not None]
    if figures.get("unfamiliar"):
        lines.append(f"Unfamiliar, and so of confidence 0: {figures['unfamiliar']:.1%}.")
    return lines if model.ready else ["It has learned too little to be ready, and raises no alarm."]


def validation_scores(model: Model) -> list[tuple[str, float]]:
    """The network's held-out score, beside those that it has to beat to be worth its cost."""
    found = model.history.validation
    if found is None:
        return []
    return [
        ("network, fixed point", found.fixed),
        ("network, float", found.floating),
        ("linear model", found.linear),
        (model.task.TRIVIAL, found.trivial),
    ]


def trade_off(model: Model, samples: Dataset, label: Label) -> recall.Table | None:
    """Misses against false alarms for one label; None if the model does not know it."""
    (number,) = model.class_numbers([label])
    if number < 0:
        return None
    members = model.class_numbers(samples.answers) == number
    return recall.at_thresholds(model.predict_proba(samples.x)[:, number], members)
