"""The streams that learning is measured on, and the models that are trained for them."""

from collections.abc import Iterator
from functools import cache
from pathlib import Path

import numpy as np

import microdelta

CALIBRATIONS = ("thermistor", "arm", "load_cell", "two_barometers")
NOISE = 0.01  # of a calibration target's deviation


@cache
def rows(path: Path):
    table = np.loadtxt(path, str, delimiter=",", skiprows=1)
    x, y = table[:, :-1].astype(float), table[:, -1]
    if path.parent.name in CALIBRATIONS:
        y = y.astype(float)
        return x, y + np.random.default_rng(len(path.name)).normal(0, NOISE * y.std(), len(y))
    return x, y.astype(float if path.parent.name == "air_quality" else str)


@cache
def trained(folder: Path, seed: int):
    return microdelta.train(*rows(folder / "train.csv"), seed=seed)


def score(predicted, y) -> float:
    """Accuracy in percent, or RMSE."""
    if y.dtype.kind == "f":
        return float(np.sqrt(np.mean((predicted - y) ** 2)))
    return 100 * float(np.mean(predicted.astype(str) == y.astype(str)))


def unseen(data: Path) -> Iterator[tuple[str, tuple, tuple]]:
    """(name, training rows, stream) that played no part in choosing the rules' constants."""
    with open(data / "raw/AirQualityUCI.csv") as file:
        names, *lines = (line.replace(",", ".").split(";")[2:15] for line in file if line[0] != ";")
    table = np.array(lines, float)
    sensors = [i for i, name in enumerate(names) if "(GT)" not in name]
    for gas in ("NO2(GT)", "NOx(GT)"):
        whole = table[:, [*sensors, names.index(gas)]]
        yield f"air quality, {gas[:-4]}", *_parted(whole[(whole != -200).all(axis=1)], 2000)
    pump = np.loadtxt(
        data / "one_class/skab/train.csv", delimiter=",", skiprows=1, usecols=range(1, 9)
    )
    yield "a pump's current", *_parted(pump[:5000, [0, 1, 3, 4, 5, 6, 7, 2]], 1200)
    failures = data / "tasks/machine_failure"
    yield "machine_failure", rows(failures / "train.csv"), rows(failures / "test.csv")
    from sklearn.datasets import load_digits

    x, y = load_digits(return_X_y=True)
    moved = np.roll(x[900:].reshape(-1, 8, 8), 1, axis=2).reshape(-1, 64)
    training, later = (x[:900], y[:900].astype(str)), y[900:].astype(str)
    yield "8 x 8 digits, other writers", training, (x[900:], later)
    yield "8 x 8 digits, moved a pixel", training, (moved, later)


def _parted(table, first: int):
    return (table[:first, :-1], table[:first, -1]), (table[first:, :-1], table[first:, -1])
