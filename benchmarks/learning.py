"""How well the default rules follow drift, leave well alone, take a class and survive abuse.

Run as `python -m benchmarks.learning --data FOLDER`. Every setting is the default, and every
figure is the mean of three seeds, in the integers that boards equal bit for bit.
"""

import argparse
from array import array
from collections.abc import Iterator
from copy import copy
from functools import partial
from pathlib import Path

import numpy as np
from benchmarks import learning_streams
from benchmarks.learning_streams import CALIBRATIONS, rows, score, trained

import microdelta
from microdelta_firmware.compiler.build import build_kernel
from microdelta_firmware.compiler.emulator.runner import Runner
from microdelta_firmware.compiler.targets import TARGETS
from udelta import ops

SEEDS = (0, 1, 2)
ABUSE_ROWS, GOOD_ROWS, EXAMPLES, TRIES = 5000, 200, 20, 10
PEOPLE = ("stream_u6", "stream_u7", "stream_u8")
COUNTED_LESSONS = 60  # spread over each stream: counting cycles is slow

Figures = Iterator[tuple[str, float]]


def streamed(model, X, y, every=1) -> float:
    """The score of predictions that are each made before their row is learned."""
    return score(copy(model).learn(X, y, every), y)


def on_mistakes(model, X, y) -> float:
    """As `streamed`, taught only where it is wrong: for a quantity, by 1.5 times its RMSE."""
    model, found = copy(model), []
    limit = 0 if model.labels else 1.5 * score(model.predict(X), y)
    while (start := len(found)) < len(y):
        predicted, truth = model.predict(X[start:][:64]), y[start:][:64]
        wrong = predicted.astype(str) != truth if model.labels else abs(predicted - truth) > limit
        found += list(predicted[: wrong.argmax() + 1 if wrong.any() else None])
        if wrong.any():
            model.learn(X[[len(found) - 1]], y[[len(found) - 1]])
    return score(np.array(found), y)


def loss(model, after: float, frozen: float) -> float:
    """Points of accuracy, or percent of RMSE."""
    return frozen - after if model.labels else 100 * (after / frozen - 1)


def drift(data: Path, seed: int) -> Figures:
    def stream(task, file="stream", every=1):
        folder = data / "tasks" / task
        return streamed(trained(folder, seed), *rows(folder / f"{file}.csv"), every)

    folder = data / "tasks/gas_drift"
    gas, (X, y), (old, labels) = (
        copy(trained(folder, seed)),
        *(rows(folder / f"{name}.csv") for name in ("stream", "train")),
    )
    yield "gas_drift, %", score(gas.learn(X, y), y)
    yield "  its training rows afterwards", score(gas.predict(old), labels)
    yield "  one label in 10", stream("gas_drift", every=10)
    yield "  mistakes only", on_mistakes(trained(folder, seed), X, y)
    yield "gestures of three new people, %", np.mean([stream("gestures", p) for p in PEOPLE])
    yield "air_quality, RMSE", stream("air_quality")
    yield "  one label in 25", stream("air_quality", every=25)
    folder = data / "tasks/pendigits"
    model, (X, y) = copy(trained(folder, seed)), rows(folder / "test.csv")
    far = model.learn(X + 10 * X.std(axis=0), y)
    yield "pendigits 10 deviations away, last half, %", score(far[len(y) // 2 :], y[len(y) // 2 :])
    model.learn(X[:GOOD_ROWS], y[:GOOD_ROWS])
    yield f"  back again, after {GOOD_ROWS} labels", score(model.predict(X), y)


def peer(data: Path, seed: int) -> Figures:
    """scikit-learn's MLP with a like replay: one training row and six recent ones a lesson."""
    from sklearn.neural_network import MLPClassifier
    from sklearn.preprocessing import StandardScaler

    def stream(task, file, every, rate):
        (old, labels), (X, y) = (rows(data / f"tasks/{task}/{n}.csv") for n in ("train", file))
        scaler, rng = StandardScaler().fit(old), np.random.default_rng(seed)
        old, X = scaler.transform(old), scaler.transform(X).clip(-4, 4)
        model = MLPClassifier((32,), max_iter=200, learning_rate_init=rate, random_state=seed)
        model.fit(old, labels)
        found = []
        for row in range(every - 1, len(y) + every - 1, every):
            found += list(model.predict(X[row + 1 - every : row + 1]))
            if row < len(y):
                kept, recent = rng.integers(len(old)), np.arange(row, -1, -every)[:24]
                batch = [*rng.choice(recent, 6), row]
                model.partial_fit(np.vstack([old[kept], X[batch]]), [labels[kept], *y[batch]])
        return score(np.array(found), y)

    def best(task, files, every=1):
        """Of three rates, chosen on that very stream."""
        rates = (0.003, 0.01, 0.03)
        return max(np.mean([stream(task, file, every, rate) for file in files]) for rate in rates)

    yield "scikit-learn with replay: gas_drift, %", best("gas_drift", ["stream"])
    yield "  one label in 10", best("gas_drift", ["stream"], 10)
    yield "  gestures", best("gestures", PEOPLE)


def harm(data: Path, seed: int) -> Figures:
    """Where nothing drifts: what is lost against the frozen model."""
    folders = [data / "tasks" / task for task in ("wall_following", "pendigits")]
    rng = np.random.default_rng(seed)
    for folder in [*folders, *(data / "calibration" / name for name in CALIBRATIONS)]:
        model, (X, y) = trained(folder, seed), rows(folder / "test.csv")
        frozen, unit = score(model.predict(X), y), "points" if model.labels else "% of RMSE"
        yield f"{folder.name}, {unit} lost: every label", loss(model, streamed(model, X, y), frozen)
        yield "  one in 50", loss(model, streamed(model, X, y, 50), frozen)
        yield "  mistakes only", loss(model, on_mistakes(model, X, y), frozen)
        losses = []
        for row in rng.choice(len(y), TRIES):
            wild, misled = rng.choice(y[y != y[row]]) if model.labels else 1e6, copy(model)
            misled.learn(X[row][None], [wild])
            losses.append(loss(model, score(misled.predict(X), y), frozen))
        yield f"  one wrong lesson, the worst of {TRIES}", max(losses)
        if not model.labels:
            stepped, step = copy(model), 10 * frozen
            stepped.learn(X[:110], y[:110] + step * (np.arange(110) >= 100))
            yield (
                "  % of a step followed in 10 labels",
                100 * np.mean(stepped.predict(X) - y) / step,
            )


def new_class(data: Path, seed: int) -> Figures:
    (X, y), (test, truth) = (rows(data / f"tasks/pendigits/{n}.csv") for n in ("train", "test"))
    recalls, losses = [], []
    for digit in np.unique(y):
        model = microdelta.train(X[y != digit], y[y != digit], seed=seed)
        old, before = truth != digit, model.predict(test)
        model.learn(X[y == digit][:EXAMPLES], [digit] * EXAMPLES)
        after = model.predict(test)
        recalls.append(score(after[~old], truth[~old]))
        losses.append(score(before[old], truth[old]) - score(after[old], truth[old]))
    yield f"a new digit from {EXAMPLES} examples, recall %", np.mean(recalls)
    yield "  points that the others lose", np.mean(losses)


def abuse(data: Path, seed: int) -> Figures:
    """All the abuse is simulated, from the training rows."""
    for task in ("pendigits", "wall_following"):
        folder, rng = data / "tasks" / task, np.random.default_rng(seed)
        (X, y), (test, truth) = (rows(folder / f"{name}.csv") for name in ("train", "test"))
        start, bad = trained(folder, seed), rng.choice(len(X), ABUSE_ROWS)
        one = rng.choice(np.flatnonzero(y == y[bad[0]]), ABUSE_ROWS)
        stuck = np.where(np.arange(X.shape[1]) == seed, X.max(), X[bad])
        kinds = [
            ("random labels", X[bad], rng.permutation(y[bad]), 500),
            ("readings times 1,000", 1000 * X[bad], y[bad], GOOD_ROWS),
            ("random readings of +-1e6", rng.normal(0, 1e6, X[bad].shape), y[bad], GOOD_ROWS),
            ("one input stuck", stuck, y[bad], GOOD_ROWS),
            ("all inputs stuck", X[[bad[0]] * ABUSE_ROWS], y[bad], GOOD_ROWS),
            ("one class only", X[one], y[one], GOOD_ROWS),
        ]
        for name, readings, labels, count in kinds if task == "pendigits" else kinds[:1]:
            model, good = copy(start), rng.choice(len(X), count)
            model.learn(readings, labels)
            model.learn(X[good], y[good])
            lost = score(start.predict(test), truth) - score(model.predict(test), truth)
            yield f"{task}, points lost to {name}", lost


def unseen(data: Path, seed: int) -> Figures:
    for name, training, (X, y) in learning_streams.unseen(data):
        model = microdelta.train(*training, seed=seed)
        yield f"{name}: frozen", score(model.predict(X), y)
        yield "  every label", streamed(model, X, y)
        yield "  one in 10", streamed(model, X, y, 10)


def cycles(data: Path, seed: int) -> Figures:
    """A whole `learn`, with its reading, on a Cortex-M0+."""
    for task, file, every in (
        ("gas_drift", "stream", 1),
        ("gas_drift", "stream", 10),
        ("gestures", PEOPLE[seed], 1),
        ("pendigits", "test", 1),
        ("wall_following", "test", 1),
    ):
        model, (X, y) = (
            trained(data / "tasks" / task, seed),
            rows(data / f"tasks/{task}/{file}.csv"),
        )
        runner, costs = Runner(build_kernel(model.network, TARGETS["m0"]), model.state), []

        def learn(reading, label, runner=runner):
            runner.run(ops.READ, array("f", reading))
            runner.run(ops.LEARN + ops.ARGUMENT * int(label))

        lessons = list(zip(X, model.class_numbers(y), strict=True))[every - 1 :: every]
        for number, lesson in enumerate(lessons):
            if number % -(-len(lessons) // COUNTED_LESSONS):
                learn(*lesson)
            else:
                costs.append(runner.machine.cost(partial(learn, *lesson)))
        yield f"{task}, one label in {every}: mean cycles", np.mean(costs)
        yield "  the longest of those counted", max(costs)


def main() -> None:
    parts = {f.__name__: f for f in (drift, peer, harm, new_class, abuse, unseen, cycles)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, default=Path("../shared/data"))
    parser.add_argument("--only", choices=parts, nargs="+", default=list(parts))
    options = parser.parse_args()
    if not (options.data / "tasks").is_dir():
        print(f"Skipped: there is no {options.data}. Name the data's folder with --data.")
        return
    print(f"{'':52}{'mean':>8}  each seed")
    for name in options.only:
        for runs in zip(*(parts[name](options.data, seed) for seed in SEEDS), strict=True):
            values = [value for _, value in runs]
            each = " ".join(f"{value:.6g}" for value in np.round(values, 3))
            print(f"{runs[0][0]:52}{round(np.mean(values), 3):8.6g}  {each}", flush=True)


if __name__ == "__main__":
    main()
