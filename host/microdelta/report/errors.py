"""Where a model goes wrong: the confusion matrix, or the residuals."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from microdelta import scores
from microdelta.data import Dataset, Label, encode_labels
from microdelta.report import charts
from microdelta.report.markup import Html, picture, section, table, tag
from microdelta_firmware.model.scaling import Ints

MATRIX_CLASSES = 40  # with more, only the commonest mistakes are listed
MOST_TARGETS = 8


def errors(samples: Dataset, predicted: NDArray[Any]) -> Html:
    assert samples.y is not None
    if samples.labels is None:
        return _residuals(samples.targets, samples.y, predicted.reshape(samples.y.shape))
    found, _ = encode_labels(predicted, samples.labels)
    if len(samples.labels) > MATRIX_CLASSES:
        return _commonest_mistakes(samples.labels, samples.y, found)
    return _matrix(samples.labels, samples.y, found)


def _matrix(labels: tuple[Label, ...], wanted: Ints, found: Ints) -> Html:
    size = len(labels)
    counts = np.bincount(wanted * size + found, minlength=size * size).reshape(size, size)
    rows = []
    for index, (label, row) in enumerate(zip(labels, counts.tolist(), strict=True)):
        cells = [_cell(count, sum(row), column == index) for column, count in enumerate(row)]
        rows.append((label, *cells, f"{row[index] / sum(row):.1%}" if any(row) else "-"))
    turned = " turned" * (max(len(str(label)) for label in labels) > 5)
    return section(
        "Confusion matrix",
        "A row for each true label, and a column for each prediction.",
        table(("", *labels, "right"), rows, f"matrix{turned}"),
    )


def _cell(count: int, total: int, right: bool) -> Html:
    if not count:
        return tag("td")
    colour = "37 99 176" if right else "217 115 13"
    strength = 0.08 + 0.42 * (count / total) ** 0.5
    return tag("td", f"{count:,}", style=f"background: rgb({colour} / {strength:.2f})")


def _commonest_mistakes(labels: tuple[Label, ...], wanted: Ints, found: Ints) -> Html:
    pairs, counts = np.unique(np.c_[wanted, found][wanted != found], axis=0, return_counts=True)
    worst = np.argsort(-counts, kind="stable")[:MATRIX_CLASSES]
    rows = [(labels[pairs[i, 0]], labels[pairs[i, 1]], f"{counts[i]:,}") for i in worst]
    return section(
        "Commonest mistakes",
        table(("true label", "predicted", "rows"), rows) if rows else "There are none.",
    )


def _residuals(names: tuple[str, ...], wanted: NDArray[Any], predicted: NDArray[Any]) -> Html:
    parts: list[str] = []
    for name, true, found in zip(names[:MOST_TARGETS], wanted.T, predicted.T, strict=False):
        miss = found - true
        parts += [
            tag("h3", name),
            f"RMSE {scores.score(found, true, classify=False):.4g}, mean error {miss.mean():+.3g}, "
            f"largest error {np.abs(miss).max():.4g}.",
            picture(charts.residuals(true, found), f"Errors in {name}, by true value and by row"),
        ]
    more = f"Only the first {MOST_TARGETS} targets are shown." * (len(names) > MOST_TARGETS)
    return section("Residuals", *parts, more)
