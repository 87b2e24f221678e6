"""The demo's data: real handwritten digits, and a simulated sensor that has aged."""

import gzip
from dataclasses import replace
from importlib.resources import files

import numpy as np

from microdelta import data
from microdelta.data import Dataset

CREDIT = "8x8 handwritten digits by E. Alpaydin and C. Kaynak (UCI)"
SEED = 0


def load() -> tuple[Dataset, Dataset, Dataset]:
    """Separate digits to train on, to learn on the board, and to test with."""
    lines = gzip.decompress(files(__package__).joinpath("digits.csv.gz").read_bytes()).splitlines()
    rows = np.random.default_rng(SEED).permutation(np.loadtxt(lines, delimiter=","))
    digits = data.from_arrays(rows[:, :-1], rows[:, -1], targets=["digit"])
    return digits.take(slice(900)), digits.take(slice(900, 1400)), digits.take(slice(1400, None))


def aged(digits: Dataset) -> Dataset:
    """As seen by a sensor whose cells have each lost some gain and gained an offset."""
    random = np.random.default_rng(SEED)
    cells = len(digits.inputs)
    gain, offset = random.uniform(0.4, 1.0, cells), random.normal(0, 6, cells)
    return replace(digits, x=np.round(digits.x * gain + offset))
