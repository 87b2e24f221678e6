"""The five shapes that speed is compared on, each trained on real rows."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np
from scipy import ndimage
from sklearn.datasets import load_digits, load_iris

import microdelta
from microdelta import data

SHAPES = ("4-8-3", "16-32-16-4", "64-32-10", "128-64-32-6", "784-32-10")
FROM_FOLDER = {"16-32-16-4": "pendigits", "128-64-32-6": "gas_drift"}
COUNTED_ROWS = 12  # which are not trained on


@dataclass(frozen=True)
class Trained:
    model: microdelta.Model
    rows: np.ndarray
    labels: np.ndarray  # class numbers: every other one is wrong, as after a drift


def real_rows(shape: str, folder: Path) -> tuple[np.ndarray, np.ndarray]:
    if shape == "4-8-3":
        return load_iris(return_X_y=True)
    if shape in ("64-32-10", "784-32-10"):
        X, y = load_digits(return_X_y=True)
        enlarged = ndimage.zoom(X.reshape(-1, 8, 8), (1, 3.5, 3.5), order=1).reshape(len(X), -1)
        return (X if shape == "64-32-10" else enlarged), y
    rows = data.select(data.read([folder / "tasks" / FROM_FOLDER[shape] / "train.csv"]))
    wanted = rows.y < int(shape.rpartition("-")[2])
    return rows.x[wanted], rows.y[wanted]


def trained(shape: str, folder: Path, **options: object) -> Trained:
    X, y = real_rows(shape, folder)
    counted, taught = np.split(np.random.default_rng(0).permutation(len(y)), [COUNTED_ROWS])
    _, *hidden, classes = map(int, shape.split("-"))
    model = microdelta.train(X[taught], y[taught], hidden=tuple(hidden), **options)
    labels = (model.class_numbers(y[counted]) + np.arange(COUNTED_ROWS) % 2) % classes
    return Trained(model, X[counted], labels)
