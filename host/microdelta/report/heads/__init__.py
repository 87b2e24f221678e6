"""Each head's own part of the report: a file here, and its entry in this table."""

from microdelta.data import Dataset
from microdelta.model import Model
from microdelta.report.heads import classes, quantities
from microdelta.report.heads.part import Part


def head_part(model: Model, samples: Dataset) -> Part:
    return (quantities if model.labels is None else classes).part(model, samples)
