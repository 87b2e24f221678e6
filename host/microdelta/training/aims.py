"""The one place in training that asks whether a dataset holds classes or quantities."""

from microdelta.data import Dataset
from microdelta.training.aim import Aim
from microdelta.training.classes.aim import Classes
from microdelta.training.classes.weights import class_weights
from microdelta.training.options import Options
from microdelta.training.quantities.aim import Quantities


def aim_of(dataset: Dataset, options: Options | None = None) -> Aim:
    """Without `options` it can only hold rows out."""
    if dataset.labels is not None:
        return Classes(class_weights(dataset, options) if options else None)
    return Quantities()
