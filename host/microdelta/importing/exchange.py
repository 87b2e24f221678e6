"""A network from an ONNX file: what its outputs mean, and how well the model follows it."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from microdelta import data
from microdelta.data import Dataset, Label
from microdelta.data.select.selection import check_task
from microdelta.data.table import listing
from microdelta.importing.assembly import assemble
from microdelta.importing.chain import Chain
from microdelta.importing.onnx_files.opening import Graph, open_graph
from microdelta.importing.onnx_files.operators import Scores
from microdelta.importing.onnx_files.tracing import trace
from microdelta.model import Model
from microdelta_firmware.errors import MicrodeltaError

CLEARLY_BETTER = 0.2  # a share of the rows, that another order of the labels gets right as well


@dataclass(frozen=True)
class Imported:
    model: Model
    original: NDArray[Any]  # the file's own predictions for the rows, as `Model.predict` gives
    y: NDArray[Any] | None  # the right answers, in the model's own labels


def from_onnx(
    source: Any,
    X: Any,
    y: Any = None,
    *,
    labels: Sequence[Label] | None = None,
    task: str | None = None,
    mean: Any = 0.0,
    scale: Any = 1.0,
    **options: Any,
) -> Model:
    """A model from a dense network in ONNX: a path, the file's bytes or an onnx.ModelProto.

    X: typical readings, such as the training rows; they set the fixed-point ranges. If the scaler
    is not in the file, the network was fed (X - mean) / scale. y, if given, helps to choose the
    bits, and to tell classes from quantities, as `task` does. `labels` names the outputs.
    `options`: bits, learn, replay and spare_classes.
    """
    graph = open_graph(source)
    if hasattr(X, "columns") and set(graph.inputs) <= set(X.columns):
        X = X[list(graph.inputs)]
    rows = data.from_arrays(X, y, task=task or ("classify" if labels else None))
    return convert(graph, rows, labels, task, (mean, scale), options).model


def convert(
    graph: Graph,
    rows: Dataset,
    labels: Sequence[Label] | None,
    task: str | None,
    scaler: tuple[Any, Any],
    options: dict[str, Any],
) -> Imported:
    check_task(task)
    traced = trace(graph, len(rows.inputs))
    scores = traced if isinstance(traced, Scores) else None
    chain = (traced.chain if isinstance(traced, Scores) else traced).after_scaler(*scaler)
    with np.errstate(all="ignore"):
        outputs = chain(rows.x)
    if not np.isfinite(outputs).all():
        raise MicrodeltaError(
            f"{graph.title} gives no finite answer for these rows. Export it again."
        )
    y = None if rows.y is None else rows.answers
    if task == "regress" and (scores or labels):
        raise MicrodeltaError(f"{graph.title} gives classes, so its task cannot be regress.")
    if not (
        scores or labels or (task == "classify" if task else _gives_classes(chain, outputs, rows))
    ):
        if y is not None and len(rows.targets) != len(chain.end):
            raise MicrodeltaError(
                f"{graph.title} has {len(chain.end)} outputs, and the data has the target "
                f"{listing(rows.targets)}. Name a column for each with --target or, if they score "
                "classes, give --labels."
            )
        model = assemble(chain, None, rows, y, options)
        return Imported(model, model.task.answers(outputs), y)
    ranked = chain.logits()(rows.x)
    own = scores.labels if scores else None
    names, y = _labels(labels, own, ranked.shape[1], y)
    model = assemble(chain, names, rows, y, options)
    winners = ranked.argmax(axis=1)
    if y is not None and not labels:
        _check_order(model, winners, model.class_numbers(y))
    return Imported(model, model.task.answers(winners), y)


def _gives_classes(chain: Chain, outputs: NDArray[Any], rows: Dataset) -> bool:
    """For a graph with no softmax, such as one that PyTorch trained on logits."""
    if rows.y is None:
        return False
    if rows.labels is None or outputs.shape[1] > 1:
        return rows.labels is not None
    if not all(isinstance(label, int) for label in rows.labels):
        return True
    # One output for a target of whole numbers: a probability or a logit, or those numbers.
    wanted = rows.answers.astype(float)
    near = np.mean(np.abs(outputs[:, 0] - wanted) < 0.75 * np.ptp(wanted)) > 0.9
    return len(rows.labels) == 2 and (chain.ends_in_sigmoid or not near)


def _labels(
    given: Sequence[Label] | None, own: Sequence[Label] | None, count: int, y: NDArray[Any] | None
) -> tuple[Sequence[Label], NDArray[Any] | None]:
    """The outputs' labels, and y in them: it may hold the labels, or the outputs' numbers."""
    numbered = list(own or range(count))
    seen = sorted(
        set(() if y is None else y.tolist()), key=lambda label: (isinstance(label, str), label)
    )
    by_number = set(seen) <= set(numbered) and not set(map(str, seen)) <= set(map(str, given or ()))
    if given and len(given) == count and y is not None and by_number:
        y = np.array([given[numbered.index(label)] for label in y.tolist()], object)
    if given or set(seen) <= set(numbered) or numbered != list(range(count)):
        return given or numbered, y
    if len(seen) != count:
        raise MicrodeltaError(
            f"The network scores {count} classes, and the data has {len(seen)}: {listing(seen)}. "
            "Give a label for each output, in its order, with --labels."
        )
    return seen, y  # sorted, as scikit-learn's LabelEncoder and pandas number them


def _check_order(model: Model, winners: NDArray[Any], wanted: NDArray[Any]) -> None:
    """Refuse labels whose order the data shows to be another than the network's."""
    assert model.labels
    counts = np.zeros((len(model.labels),) * 2, np.int64)
    np.add.at(counts, (winners, wanted), 1)
    best = counts.argmax(axis=1)
    gain = (counts.max(axis=1).sum() - np.trace(counts)) / len(wanted)
    if gain > CLEARLY_BETTER and len(set(best)) == len(best):
        order = ",".join(str(model.labels[place]) for place in best)
        raise MicrodeltaError(
            f"The network's outputs do not seem to stand for {listing(model.labels)} in that "
            f"order. By the data they are {order}: if so, give --labels {order}."
        )
