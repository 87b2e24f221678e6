"""How much a row of each class counts in training."""

from collections.abc import Mapping

import numpy as np

from microdelta.data import Dataset, Label, encode_labels
from microdelta.data.table import listing
from microdelta.recall import UNEVEN
from microdelta.training.options import Options
from microdelta_firmware.errors import MicrodeltaError
from microdelta_firmware.model.scaling import Floats, Ints

RARE_WEIGHT = 2  # which a class has at a twelfth of the largest one's rows


def for_rarity(counts: Ints) -> Floats:
    """A rare class counts more, by a root: made equal, it would mostly raise false alarms."""
    weights: Floats = np.sqrt(np.maximum(counts.max() / (UNEVEN * np.maximum(counts, 1)), 1))
    return weights


def has_rare(weights: Floats) -> bool:
    return bool(weights.max() >= RARE_WEIGHT * weights.min())


def class_weights(dataset: Dataset, options: Options) -> Floats | None:
    """For each class; None if all count alike. A plain rule takes its rows as they come."""
    assert dataset.labels is not None and dataset.y is not None
    if options.handbook:
        return None
    weights = for_rarity(np.bincount(dataset.y, minlength=len(dataset.labels)))
    weights *= _asked(dataset.labels, options.class_weight or {})
    return weights if np.ptp(weights) else None


def _asked(labels: tuple[Label, ...], named: Mapping[Label, float]) -> Floats:
    weights = np.ones(len(labels))
    for label, weight in named.items():
        (number,), _ = encode_labels([label], labels)
        if number >= len(labels):
            raise MicrodeltaError(
                f"--class-weight names {label!r}, which no row has. The labels: {listing(labels)}."
            )
        weights[number] = weight
    return weights
