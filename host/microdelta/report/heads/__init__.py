"""Each head's own part of the report: a file here, and its entry in this table."""

from microdelta.data import Dataset
from microdelta.model import Model
from microdelta.report.heads import classes, one_class, quantities
from microdelta.report.heads.part import Part
from microdelta_firmware.model.heads import Classes, OneClass, Quantities

PARTS = {Classes: classes.part, Quantities: quantities.part, OneClass: one_class.part}


def head_part(model: Model, samples: Dataset) -> Part:
    return PARTS[type(model.network.head)](model, samples)
