"""From files and arrays as users have them to rows that a network can take."""

from microdelta.data.conventions import Conventions
from microdelta.data.dataset import Dataset, Label
from microdelta.data.labels import encode_labels
from microdelta.data.reading import read
from microdelta.data.select.arrays import from_arrays, readings
from microdelta.data.select.matching import for_model
from microdelta.data.select.selection import select
from microdelta.data.table import Table

__all__ = [
    "Conventions",
    "Dataset",
    "Label",
    "Table",
    "encode_labels",
    "for_model",
    "from_arrays",
    "read",
    "readings",
    "select",
]
