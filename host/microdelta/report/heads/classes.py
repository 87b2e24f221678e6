"""A classifier's part of the report: which labels it confuses."""

from typing import Any

import numpy as np
from markupsafe import Markup
from numpy.typing import NDArray

from microdelta.data import Dataset, Label, encode_labels
from microdelta.model import Model
from microdelta.recall import Tally
from microdelta.report.heads import trained
from microdelta.report.heads.part import Part
from microdelta.report.saturation import saturation
from microdelta.report.sections import section
from microdelta.summary import trade_off
from microdelta_firmware.model.scaling import Ints

MATRIX_CLASSES = 40  # with more, only the commonest mistakes are listed
UPRIGHT_LETTERS = 5  # longer labels are turned on their side, above their columns


def part(model: Model, samples: Dataset) -> Part:
    assert samples.labels is not None and samples.y is not None
    predicted = model.predict(samples.x)
    found, labels = encode_labels(predicted, samples.labels)
    mistakes = _commonest_mistakes if len(samples.labels) > MATRIX_CLASSES else _matrix
    sections = [
        trained.validation(model),
        trained.learning_curve(model),
        mistakes(samples.labels, samples.y, found),
        *trained.unfamiliar(model, samples, predicted),
        trained.rounding(model, samples, predicted, _gap),
        saturation(model, samples),
    ]
    headline = trained.headline(model, samples, predicted)
    tally = Tally.of(found, samples.y, len(labels))
    if tally.is_uneven:
        headline = tally.headline(labels)
        sections.insert(0, _each_class(model, samples, tally, labels))
    return Part(headline, trained.description(model), sections)


def _each_class(model: Model, samples: Dataset, tally: Tally, labels: tuple[Label, ...]) -> Markup:
    rarest = labels[tally.present[0]]
    accuracy = model.task.score_text(sum(tally.right) / len(samples))
    trades = trade_off(model, samples, rarest)
    classes = tally.table(labels)
    return section("recall", accuracy=accuracy, classes=classes, rarest=rarest, trades=trades)


def _gap(fixed: NDArray[Any], floating: NDArray[Any]) -> str:
    return f"on {np.sum(floating != fixed):,} of {len(fixed):,} predictions"


def _matrix(labels: tuple[Label, ...], wanted: Ints, found: Ints) -> Markup:
    size = len(labels)
    counts = np.bincount(wanted * size + found, minlength=size * size).reshape(size, size)
    turned = max(len(str(label)) for label in labels) > UPRIGHT_LETTERS
    return section("matrix", labels=labels, counts=counts.tolist(), turned=turned)


def _commonest_mistakes(labels: tuple[Label, ...], wanted: Ints, found: Ints) -> Markup:
    pairs, counts = np.unique(np.c_[wanted, found][wanted != found], axis=0, return_counts=True)
    worst = np.argsort(-counts, kind="stable")[:MATRIX_CLASSES]
    rows = [(labels[pairs[i, 0]], labels[pairs[i, 1]], f"{counts[i]:,}") for i in worst]
    return section("mistakes", rows=rows)
