"""The one place in training that asks whether a dataset holds classes or quantities."""

from microdelta.data import Dataset
from microdelta.training.aim import Aim
from microdelta.training.classes.aim import Classes
from microdelta.training.quantities.aim import Quantities


def aim_of(dataset: Dataset) -> Aim:
    return Quantities() if dataset.labels is None else Classes()
