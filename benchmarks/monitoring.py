"""One-class models on public data, with default settings: the mean of seeds 0 to 2.

python -m benchmarks.monitoring [--data FOLDER]
"""

import argparse
from collections import defaultdict
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd

import microdelta
from microdelta import data, scores, windows

SEEDS = range(3)
TABLES = ("shuttle", "satellite", "pendigits", "cardio", "thyroid")
FAN_WINDOW = 200
FAN_RANGE = 4096  # its readings are about 2,048 to a g
FAN_SPEEDS = 4  # its training file holds one after another
TAUGHT = 30


def in_place(samples, low, high, **options):
    """A new model that has seen each sample once."""
    ranges = {f"x{number}": ends for number, ends in enumerate(zip(low, high, strict=True))}
    model = microdelta.new(ranges, task="anomaly", **options)
    model.learn(samples)
    return model


def show(title, form, figures):
    print(f"{title:<44}" + form.format(*np.mean(figures, axis=0)), flush=True)


def tables(folder):
    found = defaultdict(list)
    for name in TABLES:
        train, test = (pd.read_csv(folder / name / f"{part}.csv") for part in ("train", "test"))
        x, rows, faults = train.to_numpy(float), test[train.columns].to_numpy(float), test.anomaly
        for seed in SEEDS:
            order = np.random.default_rng(seed).permutation(len(x))
            for way, model in (
                ("trained", microdelta.train(x, task="anomaly", seed=seed)),
                (
                    "in place",
                    in_place(x[order], x.min(axis=0), x.max(axis=0) + (np.ptp(x, axis=0) == 0)),
                ),
            ):
                result = model.evaluate(rows, faults.to_numpy())
                figures = [result[key] for key in ("auroc", "false_alarms", "detected")]
                found[f"{name}, {way}"].append(figures)
                found[f"~ the five tables, {way}"].append(figures)
    for title in sorted(found):
        show(title, "AUROC {:.3f}, false alarms {:.1%}, detected {:.1%}", found[title])


def skab(folder):
    """A model for each run, and their test rows pooled."""
    train, test = (pd.read_csv(folder / "skab" / f"{part}.csv") for part in ("train", "test"))
    inputs, figures = train.columns[1:], []
    for seed in SEEDS:
        found = np.zeros(len(test))
        for run, rows in train.groupby("run"):
            model = microdelta.train(rows[inputs], task="anomaly", seed=seed)
            found[test.run == run] = model.strangeness(test[test.run == run][inputs])
        alarms, faults = found > 1, test.anomaly.to_numpy() == 1
        f1 = 2 * (alarms & faults).sum() / (alarms.sum() + faults.sum())
        auroc = scores.auroc(found[~faults], found[faults])
        figures.append([f1, alarms[~faults].mean(), alarms[faults].mean(), auroc])
    show("skab, trained", "F1 {:.3f}, false alarms {:.1%}, detected {:.1%}, AUROC {:.3f}", figures)


def fan(folder):
    def recordings(name):
        rows = data.select(
            data.read([folder / "fan" / f"{name}.csv"]),
            inputs="x,y,z",
            task="anomaly",
            window=FAN_WINDOW,
        )
        return list(windows.cutting.cut_every(replace(rows, y=None), FAN_WINDOW, FAN_WINDOW).x)

    train, healthy, faulty = map(recordings, ("train", "test_healthy", "test_fault"))
    later = {name: recordings(name) for name in ("later_deploy", "later_may7")}
    speeds, found = np.array_split(np.arange(len(train)), FAN_SPEEDS), defaultdict(list)

    def judged(model):
        return [model.predict(healthy).mean(), model.predict(faulty).mean()]

    for seed in SEEDS:
        random = np.random.default_rng(seed)
        orders = {
            "as recorded": np.arange(len(train)),
            "reversed": np.arange(len(train))[::-1],
            "speeds shuffled": np.concatenate([speeds[i] for i in random.permutation(FAN_SPEEDS)]),
            "windows shuffled": random.permutation(len(train)),
        }
        for order, numbers in orders.items():
            samples = [train[number] for number in numbers]
            trained = microdelta.train(samples, task="anomaly", window=FAN_WINDOW, seed=seed)
            learned = in_place(samples, [-FAN_RANGE] * 3, [FAN_RANGE] * 3, window=FAN_WINDOW)
            for way, model in (("trained", trained), ("in place", learned)):
                found[f"fan, {way}, {order}"].append(judged(model))
                for name, weeks_on in later.items() if order == "as recorded" else ():
                    taught = replace(model)
                    taught.learn(weeks_on[:TAUGHT])
                    rest = weeks_on[TAUGHT:]
                    shares = [model.predict(rest).mean(), taught.predict(rest).mean()]
                    found[f"fan, {way}, taught {name}"].append(judged(taught) + shares)
    for title, figures in sorted(found.items()):
        more = "; its alarms {:.1%} before, {:.1%} after" * (len(figures[0]) > 2)
        show(title, "false alarms {:.1%}, detected {:.1%}" + more, figures)
    print(f"The fan's state: {len(trained.state):,} bytes trained, {len(learned.state):,} in place")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, default=Path(__file__).parents[2] / "shared" / "data")
    folder = parser.parse_args().data / "one_class"
    if not folder.is_dir():
        raise SystemExit(f"Skipped: there is no folder {folder}. Name the data's with --data.")
    for measure in (tables, skab, fan):
        measure(folder)
