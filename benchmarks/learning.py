"""How well the default rule follows real drift, takes a new class and recovers from abuse.

Run as `python -m benchmarks.learning --data FOLDER`. Every setting is the default, and every
figure is the mean of three seeds on the integer reference, which boards equal bit for bit.
"""

import argparse
from collections.abc import Iterator
from copy import copy
from functools import cache
from pathlib import Path

import numpy as np

import microdelta

SEEDS = (0, 1, 2)
ABUSE_ROWS, GOOD_ROWS, EXAMPLES = 5000, 200, 20


@cache
def rows(path: Path):
    table = np.loadtxt(path, str, delimiter=",", skiprows=1)
    quantity = path.parent.name == "air_quality"
    return table[:, :-1].astype(float), table[:, -1].astype(float if quantity else str)


@cache
def trained(folder: Path, seed: int):
    return microdelta.train(*rows(folder / "train.csv"), seed=seed)


def accuracy(predicted, y) -> float:
    return 100 * np.mean(predicted.astype(str) == y)


def streamed(model, X, y, every=1) -> float:
    """The score of predictions that are each made before their row is learned."""
    predicted = model.learn(X, y, every)
    return accuracy(predicted, y) if model.labels else np.sqrt(np.mean((predicted - y) ** 2))


def drift(tasks: Path, seed: int) -> Iterator[tuple[str, float, str]]:
    def stream(task, file="stream", every=1):
        return streamed(
            copy(trained(tasks / task, seed)), *rows(tasks / task / f"{file}.csv"), every
        )

    gas, (X, y) = copy(trained(tasks / "gas_drift", seed)), rows(tasks / "gas_drift/train.csv")
    yield "gas_drift, %", streamed(gas, *rows(tasks / "gas_drift/stream.csv")), ">= 93.4"
    yield "  its training rows afterwards", accuracy(gas.predict(X), y), ">= 90"
    yield "  one label in 10", stream("gas_drift", every=10), ">= 75"
    people = [stream("gestures", f"stream_u{person}") for person in (6, 7, 8)]
    yield "gestures of three new people, %", np.mean(people), ">= 76"
    yield "air_quality, RMSE", stream("air_quality"), "<= 0.365"
    yield "  one label in 25", stream("air_quality", every=25), "<= 0.50"
    for task in ("pendigits", "wall_following"):
        X, y = rows(tasks / task / "test.csv")
        yield f"{task}, frozen, %", accuracy(trained(tasks / task, seed).predict(X), y), ""
        yield "  as a stream", stream(task, "test"), ">= frozen"


def new_class(tasks: Path, seed: int) -> Iterator[tuple[str, float, str]]:
    (X, y), (test, truth) = (rows(tasks / f"pendigits/{name}.csv") for name in ("train", "test"))
    recalls, losses = [], []
    for digit in np.unique(y):
        model = microdelta.train(X[y != digit], y[y != digit], seed=seed)
        old, before = truth != digit, model.predict(test)
        model.learn(X[y == digit][:EXAMPLES], [digit] * EXAMPLES)
        after = model.predict(test)
        recalls.append(accuracy(after[~old], truth[~old]))
        losses.append(accuracy(before[old], truth[old]) - accuracy(after[old], truth[old]))
    yield f"a new digit from {EXAMPLES} examples, recall %", np.mean(recalls), ">= 80"
    yield "  points that the others lose", np.mean(losses), "<= 3"


def abuse(tasks: Path, seed: int) -> Iterator[tuple[str, float, str]]:
    """All the abuse is simulated, from pendigits' training rows."""
    (X, y), (test, truth) = (rows(tasks / f"pendigits/{name}.csv") for name in ("train", "test"))
    rng, start = np.random.default_rng(seed), trained(tasks / "pendigits", seed)
    bad, good = (rng.choice(len(X), count) for count in (ABUSE_ROWS, GOOD_ROWS))
    one = rng.choice(np.flatnonzero(y == y[bad[0]]), ABUSE_ROWS)
    for name, readings, labels, target in (
        ("readings times 1,000", 1000 * X[bad], y[bad], "<= 2"),
        ("random readings of +-1e6", rng.normal(0, 1e6, X[bad].shape), y[bad], "<= 2"),
        ("one input stuck", np.where(np.arange(16) == seed, 100, X[bad]), y[bad], "<= 2"),
        ("all inputs stuck", X[[bad[0]] * ABUSE_ROWS], y[bad], "<= 2"),
        ("one class only", X[one], y[one], "<= 2"),
        ("random labels", X[bad], rng.permutation(y[bad]), ""),
    ):
        model = copy(start)
        model.learn(readings, labels)
        model.learn(X[good], y[good])
        lost = accuracy(start.predict(test), truth) - accuracy(model.predict(test), truth)
        yield f"points lost to {name}", lost, target


def main() -> None:
    parts = {part.__name__: part for part in (drift, new_class, abuse)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, default=Path("../shared/data"))
    parser.add_argument("--only", choices=parts)
    options = parser.parse_args()
    if not (tasks := options.data / "tasks").is_dir():
        print(f"Skipped: there is no {tasks}. Name the data's folder with --data.")
        return
    print(f"{'':42}{'figure':>7}  {'target':10} each seed")
    for part in [parts[options.only]] if options.only else parts.values():
        for runs in zip(*(part(tasks, seed) for seed in SEEDS), strict=True):
            (name, _, target), values = runs[0], [value for _, value, _ in runs]
            each = " ".join(f"{value:.3g}" for value in values)
            print(f"{name:42}{np.mean(values):7.3g}  {target:10} {each}", flush=True)


if __name__ == "__main__":
    main()
