"""From rows of data to a model: validate, train, quantize."""

from dataclasses import fields, replace
from typing import Any

import numpy as np

from microdelta import data, windows
from microdelta.data import Dataset
from microdelta.data.select.normal import ANOMALY
from microdelta.data.table import listing
from microdelta.model import Model, Progress
from microdelta.monitoring.familiarity import room_for_unseen, with_familiarity
from microdelta.monitoring.fitting import fit_one_class
from microdelta.quantize import width
from microdelta.quantize.network import spare_outputs
from microdelta.quantize.rules.priors import informed
from microdelta.recall import Tally
from microdelta.tasks import TASKS
from microdelta.training import Options, adaptable, trainers
from microdelta.training.history import FURTHER_SCORES, History, Validation, rounded
from microdelta.training.session import Lessons, Trial
from microdelta.training.validation import split
from microdelta_firmware.errors import MicrodeltaError
from microdelta_firmware.model import precise
from microdelta_firmware.model.fronts import Lagged, Windowed
from microdelta_firmware.model.lags import Lags
from microdelta_firmware.model.limits import check_size
from microdelta_firmware.model.network import Network
from microdelta_firmware.model.rules import Stepping

PROGRESS_TOTAL = 100


def train(
    X: Any,
    y: Any = None,
    *,
    task: str | None = None,
    progress: Progress | None = None,
    **options: Any,
) -> Model:
    """Train on X (rows, inputs) and y, as arrays, lists or data frames.

    `options` are the fields of `Options`, such as hidden=(32,), seed=0 and bits="auto".
    `task` is "classify" or "regress"; left out, it is told from y. "anomaly" needs no y.
    """
    settings = named_options(options)
    read = data.from_arrays if settings.window is None else windows.from_recordings
    task = task or ("regress" if settings.lags else None)
    return fit(read(X, y, task=task), settings, progress, task)


def named_options(options: dict[str, Any]) -> Options:
    known = [field.name for field in fields(Options)]
    for name in options.keys() - known:
        raise MicrodeltaError(f"There is no option {name!r}. These exist: {', '.join(known)}.")
    return Options(**options)


def fit(
    dataset: Dataset, options: Options, progress: Progress | None = None, task: str | None = None
) -> Model:
    """The same rows and options give the same model."""
    if options.class_weight and dataset.labels is None:
        raise MicrodeltaError("--class-weight is for classes. Leave it out, or see --task.")
    if dataset.conventions.words and options.window is not None:
        raise MicrodeltaError(
            f"A window takes only numbers, and {listing(list(dataset.conventions.words))} holds "
            "text. Leave it out of the inputs."
        )
    if options.window is None and options.hop is not None:
        raise MicrodeltaError("--hop is the step between windows. Give --window too.")
    options = options.for_labels(dataset.labels)
    model = fit_one_class(dataset, options) if task == ANOMALY else _fit(dataset, options, progress)
    return replace(model, conventions=dataset.conventions)


def _fit(dataset: Dataset, options: Options, progress: Progress | None) -> Model:
    if options.window is None:
        if options.lags is not None:
            options = replace(options, bits=precise.BITS)
        return _fit_table(dataset, 0, dataset.take, options, progress)
    plan = windows.plan(dataset, options.window, options.hop)
    model = _fit_table(plan.dataset, plan.overlap, plan.lessons, options, progress)
    front = Windowed(model.network.inputs, model.network.front.unit, plan.window)
    return replace(model, network=replace(model.network, front=front), inputs=dataset.inputs)


def _fit_table(
    dataset: Dataset, overlap: int, lessons: Lessons, options: Options, progress: Progress | None
) -> Model:
    _check(dataset, options)

    def report(share: float) -> None:
        if progress:
            progress(round(share * PROGRESS_TOTAL), PROGRESS_TOTAL)

    trained = trainers.train(dataset, split(dataset, overlap), lessons, options, report)
    floats, trial = trained.run.floats, trained.trial
    # The final network knows all its rows by heart, so the trial's has to bear 8 bits too.
    tried = None if trial is None else _quantize_trial(trial, options)
    if tried is not None and dataset.labels is not None:
        options = replace(options, bits=tried.bits)
    rows = trained.rows.x, trained.rows.y
    network = width.narrowest(floats, rows, options)
    if tried is not None and tried.bits > network.bits:
        network = width.narrowest(floats, rows, replace(options, bits=tried.bits))
    shown, validation, room = trained.run, None, 1.0
    if trial is not None:
        if tried is None or tried.bits != network.bits:
            tried = _quantize_trial(trial, replace(options, bits=network.bits))
        shown, validation = trial.run, _validate(trial, tried)
        if dataset.labels is None:
            tried = _with_lags(tried, dataset, options)
            validation = _with_further_errors(validation, tried, dataset, trial.held)
        else:
            room = room_for_unseen(tried, trial.training.x, trial.held.x, options.seed)
    note = " ".join(filter(None, [trained.note, _constant_note(dataset, options)]))
    history = History(len(dataset), shown.epochs, shown.curve, shown.held_curve, validation, note)
    names = dataset.inputs, dataset.targets, dataset.labels
    network = with_familiarity(
        network, trained.rows.x, dataset.labels is not None, options.seed, room
    )
    network = _with_lags(informed(network, *rows, validation), dataset, options)
    return Model(network, *names, floats=floats, history=history, missing=dataset.missing)


def _constant_note(dataset: Dataset, options: Options) -> str:
    """A target that never varies shows no range, so its model has only a guess at one."""
    if dataset.labels is not None or dataset.y is None or options.learn == "none":
        return ""
    constant = np.flatnonzero(np.ptp(dataset.y, axis=0) == 0)
    if not len(constant):
        return ""
    value = float(dataset.y[0, constant[0]])
    return (
        f"{dataset.targets[constant[0]]!r} is {value:g} in every row, so on a board it can learn "
        f"only values within about {adaptable.TARGET_CLIP * (abs(value) or 1):g} of that. "
        "To start from nothing, give its range to `microdelta new`."
    )


def _with_lags(network: Network, dataset: Dataset, options: Options) -> Network:
    """A network of whole rows, behind the front end that makes them."""
    if options.lags is None:
        return network
    lags = Lags(options.lags, len(dataset.inputs), len(dataset.targets))
    rule = network.rule
    if isinstance(rule, Stepping):
        rule = replace(rule, sliding=False)
    return replace(network, front=Lagged(network.inputs, network.front.unit, lags), rule=rule)


def _with_further_errors(
    validation: Validation, fixed: Network, dataset: Dataset, held: Dataset
) -> Validation:
    figures = Model(fixed, dataset.inputs, dataset.targets, None).evaluate(held.x, held.y)
    further: Any = {name: rounded(figures[name]) for name in FURTHER_SCORES if name in figures}
    return replace(validation, **further)


def _quantize_trial(trial: Trial, options: Options) -> Network:
    rows, unseen = ((each.x, each.y) for each in (trial.training, trial.held))
    return width.narrowest(trial.run.floats, rows, replace(options, replay=0), unseen)


def _validate(trial: Trial, fixed: Network) -> Validation:
    held, floats = trial.held, trial.run.floats
    assert held.y is not None
    predictions = [width.predict(fixed, held.x)]
    predictions += [each.predict(held.x) for each in (floats, trial.linear, trial.trivial)]
    figures = (TASKS[type(fixed.head)].compare(each, held.y) for each in predictions)
    tally = None if held.labels is None else Tally.of(predictions[0], held.y, len(held.labels))
    return Validation(trial.method, len(held), *map(rounded, figures), tally=tally)


def _check(dataset: Dataset, options: Options) -> None:
    if dataset.y is None or not len(dataset):
        raise MicrodeltaError("Training needs rows with a target. Name its column with --target.")
    outputs = len(dataset.labels or dataset.targets)
    spare = spare_outputs(options, len(dataset.labels or ()))
    check_size([len(dataset.inputs), *options.hidden_units, outputs + spare])
    if dataset.labels is not None and outputs < 2:
        raise MicrodeltaError(
            f"Every row has the label {dataset.labels[0]!r}, so there is nothing to tell apart. "
            "Add rows of another class, choose another --target, or use --task anomaly."
        )
