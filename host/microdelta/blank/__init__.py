"""Models that start on the board: made from ranges alone, with nothing trained."""

from collections.abc import Mapping, Sequence
from dataclasses import fields
from typing import Any

import numpy as np

from microdelta import windows
from microdelta.blank import networks
from microdelta.blank.ranges import Ranges
from microdelta.data import Label
from microdelta.data.labels import encode_labels
from microdelta.fitting import named_options
from microdelta.model import Model
from microdelta.monitoring import one_class
from microdelta.monitoring.familiarity import with_blank_familiarity
from microdelta.training import Options
from microdelta_firmware.errors import MicrodeltaError
from microdelta_firmware.model.limits import check_size

Range = tuple[float, float]  # low, high

OPTIONS = ("hidden", "seed", "replay", "spare_classes", "window", "hop")
_ANOMALY_OPTIONS = ("seed", "window", "hop")
_TABLE_OPTIONS = ("hidden", "seed", "replay", "spare_classes")


def new(
    inputs: Mapping[str, Range],
    *,
    target: Mapping[str, Range] | None = None,
    labels: Sequence[Label] | None = None,
    task: str | None = None,
    **options: Any,
) -> Model:
    """A model that knows nothing yet. Give one of `target`, `labels` and task="anomaly".

    `inputs` and `target` map names to (low, high). No output ever leaves its target's range.
    """
    settings = named_options(options)
    kinds = {"regress": target is not None, "classify": labels is not None}
    given = {name for name, present in kinds.items() if present} | ({task} if task else set())
    if len(given) != 1 or not kinds.get(kind := given.pop(), task == "anomaly"):
        raise MicrodeltaError(
            "Say what the model is to learn, in one way: --target NAME=LOW:HIGH for a quantity, "
            "--labels A,B for classes, or --task anomaly."
        )
    _check_options(settings, _ANOMALY_OPTIONS if kind == "anomaly" else _TABLE_OPTIONS)
    columns = Ranges.of(inputs, "input")
    if target is not None:
        targets = Ranges.of(target, "target")
        for name in set(columns.names) & set(targets.names):
            raise MicrodeltaError(f"{name!r} is both an input and a target. Rename one.")
        network = networks.for_quantities(columns, targets, settings)
        network = with_blank_familiarity(network, columns.low, columns.high)
        return Model(network, columns.names, targets.names, None)
    if labels is not None:
        names = _class_names(labels)
        network = networks.for_classes(columns, len(names), settings.for_labels(names))
        network = with_blank_familiarity(network, columns.low, columns.high)
        return Model(network, columns.names, ("label",), names)
    return _for_anomalies(columns, settings)


def _check_options(settings: Options, allowed: Sequence[str]) -> None:
    for option in fields(settings):
        if option.name not in allowed and getattr(settings, option.name) != option.default:
            flags = ", ".join(f"--{name.replace('_', '-')}" for name in allowed)
            raise MicrodeltaError(
                f"A new model of this kind has no --{option.name.replace('_', '-')}. "
                f"It takes {flags}. For the rest, record some data and use `microdelta train`."
            )


def _class_names(labels: Sequence[Label]) -> tuple[Label, ...]:
    """In the order given, and typed as a file's would be."""
    if isinstance(labels, str) or len(labels) < 2:
        raise MicrodeltaError("Give two labels or more, such as --labels wet,dry.")
    places, distinct = encode_labels(np.asarray(labels, object).reshape(-1, 1))
    if len(distinct) < len(labels):
        raise MicrodeltaError("Two of the labels are the same, case aside. Give each once.")
    return tuple(distinct[place] for place in places)


def _for_anomalies(columns: Ranges, settings: Options) -> Model:
    check_size([len(columns.names), 1])
    window = None
    if isinstance(settings.window, int):
        scaling = windows.reading_scaling(columns.low, columns.high)
        window = windows.unlabelled(scaling, settings.window, settings.hop or settings.window)
    elif settings.window or settings.hop:
        raise MicrodeltaError("A new model's windows have a fixed length. Give --window N.")
    network = one_class.blank(columns.low, columns.high, window)
    return Model(network, columns.names, ("anomaly",), None)
