"""From rows of data to a model: validate, train, quantize."""

from collections.abc import Callable
from dataclasses import fields, replace
from typing import Any

import numpy as np

from microdelta import data, scores, windows
from microdelta.data import Dataset
from microdelta.model import Model, Progress
from microdelta.quantize import width
from microdelta.quantize.network import spare_outputs
from microdelta.training import Options, baselines, runs
from microdelta.training.floats import FloatNetwork
from microdelta.training.history import History, Validation, rounded
from microdelta.training.patterns import spread
from microdelta.training.validation import split
from microdelta_firmware.errors import MicrodeltaError
from microdelta_firmware.network import check_size

SCORED_ROWS = 20_000
PROGRESS_TOTAL = 100


def train(
    X: Any, y: Any, *, task: str | None = None, progress: Progress | None = None, **options: Any
) -> Model:
    """Train on X (rows, inputs) and y, as arrays, lists or data frames.

    `options` are the fields of `Options`, such as hidden=(32,), seed=0 and bits="auto".
    `task` is "classify" or "regress"; left out, it is told from y.
    """
    settings = named_options(options)
    read = data.from_arrays if settings.window is None else windows.from_recordings
    return fit(read(X, y, task=task), settings, progress)


def named_options(options: dict[str, Any]) -> Options:
    known = [field.name for field in fields(Options)]
    for name in options.keys() - known:
        raise MicrodeltaError(f"There is no option {name!r}. These exist: {', '.join(known)}.")
    return Options(**options)


def fit(dataset: Dataset, options: Options, progress: Progress | None = None) -> Model:
    """The same rows and options give the same model."""
    if options.window is None:
        if options.hop is not None:
            raise MicrodeltaError("--hop is the step between windows. Give --window too.")
        return _fit_table(dataset, options, 0, progress)
    plan = windows.plan(dataset, options.window, options.hop)
    model = _fit_table(plan.dataset, options, plan.overlap, progress)
    return replace(model, network=replace(model.network, window=plan.window), inputs=dataset.inputs)


def _fit_table(
    dataset: Dataset, options: Options, overlap: int, progress: Progress | None
) -> Model:
    _check(dataset, options)
    rng = np.random.default_rng(options.seed)

    def stage(start: float, end: float) -> Callable[[float], None]:
        def report(share: float) -> None:
            if progress:
                progress(round((start + share * (end - start)) * PROGRESS_TOTAL), PROGRESS_TOTAL)

        return report

    parts = split(dataset, overlap)
    floats = runs.untrained(dataset, options, rng)
    first = None
    if parts is not None:
        training = dataset.take(parts.training)
        held = dataset.take(parts.held[spread(len(parts.held), SCORED_ROWS)])
        start = runs.untrained(training, options, rng)
        patterns = runs.patterns_for(start, training)
        first = runs.run(
            start, patterns, runs.patterns_for(start, held), options, rng, stage(0, 0.5)
        )
        if not options.handbook and options.epochs is None:
            floats = first.floats.rebased(floats.inputs, floats.targets)
    final = runs.run(floats, runs.patterns_for(floats, dataset), None, options, rng, stage(0.5, 1))
    network = width.narrowest(final.floats, dataset.x, dataset.y, options)
    validation = None
    if first is not None:
        fixed = width.narrowest(
            first.floats,
            training.x,
            training.y,
            replace(options, bits=network.bits, learn=options.learn, replay=0),
        )
        rivals = [
            replace(start, layers=(layer,))
            for layer in (baselines.linear(patterns), baselines.trivial(patterns))
        ]
        predictions = [
            width.predict(fixed, held.x),
            *(each.predict(held.x) for each in (first.floats, *rivals)),
        ]
        validation = Validation(
            parts.method,
            len(held),
            *(rounded(scores.score(each, held.y, held.labels is not None)) for each in predictions),
        )
    shown = first or final
    history = History(len(dataset), shown.epochs, shown.curve, shown.held_curve, validation)
    return Model(
        network,
        dataset.inputs,
        dataset.targets,
        dataset.labels,
        b"",
        final.floats,
        history,
        dataset.missing,
    )


def _check(dataset: Dataset, options: Options) -> None:
    if dataset.y is None or not len(dataset):
        raise MicrodeltaError("Training needs rows with a target. Name its column with --target.")
    outputs = len(dataset.labels or dataset.targets)
    spare = spare_outputs(options, len(dataset.labels or ()))
    check_size([len(dataset.inputs), *options.hidden_units, outputs + spare])
    if dataset.labels is not None and outputs < 2:
        raise MicrodeltaError(
            f"Every row has the label {dataset.labels[0]!r}, so there is nothing to tell apart. "
            "Add rows of another class, or choose another --target."
        )
