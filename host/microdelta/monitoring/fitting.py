"""From rows or recordings of a healthy machine to a one-class model."""

from dataclasses import fields, replace

import numpy as np

from microdelta import windows
from microdelta.data import Dataset
from microdelta.data.select.normal import ANOMALY
from microdelta.data.table import listing
from microdelta.model import Model
from microdelta.monitoring import metric, one_class
from microdelta.training.columns import Columns
from microdelta.training.history import History
from microdelta.training.options import Options
from microdelta.training.patterns import spread
from microdelta_firmware.errors import MicrodeltaError
from microdelta_firmware.model.limits import check_size
from microdelta_firmware.model.scaling import Floats

OWN_OPTIONS = ("seed", "learn", "window", "hop")  # the others are for a network's layers
LEAST_SAMPLES = 16
FEW_SAMPLES = 200
MOST_VALUES = 1 << 18  # of the rows that prototypes are fitted to


def fit_one_class(dataset: Dataset, options: Options) -> Model:
    for option in fields(options):
        if option.name not in OWN_OPTIONS and getattr(options, option.name) != option.default:
            raise MicrodeltaError(
                f"--{option.name.replace('_', '-')} is not for an anomaly "
                "model, which keeps examples of what is normal and trains no layers. Leave it out."
            )
    table, window, notes = _without_faults(dataset), None, []
    if options.window is not None:
        plan = windows.plan(table, options.window, options.hop)
        table, window = plan.dataset, plan.window
    check_size([len(table.inputs), 1])
    samples = "rows" if window is None else "windows"
    if len(table) < LEAST_SAMPLES:
        raise MicrodeltaError(
            f"What is normal cannot be told from {len(table):,} {samples}. "
            f"Record at least {LEAST_SAMPLES}, and {FEW_SAMPLES} or more for a good threshold."
        )
    if len(table) < FEW_SAMPLES:
        notes.append(f"With under {FEW_SAMPLES} {samples}, the threshold is rough.")
    x = table.x[spread(len(table), max(MOST_VALUES // len(table.inputs), FEW_SAMPLES))]
    columns, drifts = Columns.measure(x, metric.NO_CLIP, table.inputs), metric.drifting(x)
    if window is None and drifts.any():
        names = [name for name, drifted in zip(table.inputs, drifts, strict=True) if drifted]
        notes.append(f"Still drifting in training, and so given room to go on: {listing(names)}.")

    def make_metric(rows: Floats, prototypes: int) -> metric.Metric:
        if window is None:
            return metric.for_readings(rows, columns, drifts, prototypes, options.seed)
        return metric.for_features(rows, prototypes, options.seed)

    network = one_class.trained(x, make_metric, window, options.seed, options.learn != "none")
    history = History(len(table), note=" ".join(notes))
    return Model(
        network, dataset.inputs, (ANOMALY,), None, history=history, missing=dataset.missing
    )


def _without_faults(dataset: Dataset) -> Dataset:
    """A fault also ends its recording, so that no window spans the hole."""
    if dataset.y is None:
        return dataset
    if dataset.y.shape[1] > 1 or not np.isin(dataset.y, (0, 1)).all():
        raise MicrodeltaError(
            "An anomaly model learns from normal readings alone. Give no answers, or one column "
            "with 1 for each fault, which is then left out, and 0 for each normal row."
        )
    faults = dataset.y[:, 0] == 1
    parted = replace(dataset, y=None, recording=dataset.recording + faults.cumsum())
    return parted.take(~faults)
