"""How well classifiers tell an unfamiliar reading, with default settings, and what that costs.

python -m benchmarks.familiarity [--data FOLDER] [PART...]
"""

import argparse
import functools
from array import array
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd

import microdelta
from microdelta.scores import auroc
from microdelta_firmware.compiler.build import build_kernel
from microdelta_firmware.compiler.emulator.runner import Runner
from microdelta_firmware.compiler.targets import TARGETS
from microdelta_firmware.model.state import initial_state
from udelta import ops

SEEDS = range(3)
SHAPES = ((16, 32, 16, 4), (64, 32, 10), (128, 64, 32, 6), (784, 32, 10))
WILD_VALUES = (65535, -32768, 1e9)
COUNTED_ROWS = 24


def table(folder, task, name):
    frame = pd.read_csv(folder / task / f"{name}.csv")
    return frame.iloc[:, :-1].to_numpy(float), frame.iloc[:, -1].to_numpy()


def splits(folder, task, seed, share=0.8):
    """Rows to train on and to judge. Gas has no test file from the same days, so it is split."""
    x, y = table(folder, task, "train")
    if task == "pendigits":
        return (x, y), table(folder, task, "test")
    first, second = np.split(np.random.default_rng(seed).permutation(len(x)), [int(share * len(x))])
    return (x[first], y[first]), (x[second], y[second])


def left_out(folder):
    """Each class in turn is kept out of training."""
    for task, share in (("pendigits", 1), ("gas_drift", 0.8), ("gas_drift", 0.5)):
        figures = []
        for seed in SEEDS:
            (x, y), (rows, labels) = splits(folder, task, seed, share)
            for label in np.unique(y):
                model = microdelta.train(x[y != label], y[y != label], task="classify", seed=seed)
                new = labels == label
                found, doubt = model.strangeness(rows), -model.predict_proba(rows).max(axis=1)
                figures.append(
                    [auroc(each[~new], each[new]) for each in (found, doubt)]
                    + [np.mean(found[chosen] > 1) for chosen in (new, ~new)]
                )
        form = "AUROC {:.3f} (by probability {:.3f}); flagged: {:.1%} of it, {:.1%} of the others"
        title = f"{task} from {share:.0%} of its training file, a class left out: "
        print(title + form.format(*np.mean(figures, axis=0)), flush=True)


def wild(folder):
    """Each input in turn gets a value that lies at least its whole range outside that range."""
    for task in ("pendigits", "gas_drift"):
        flagged, usual = [], []
        for seed in SEEDS:
            (x, y), (rows, _) = splits(folder, task, seed)
            model, span = microdelta.train(x, y, task="classify", seed=seed), np.ptp(x, axis=0)
            usual.append(1 - model.familiar(rows).mean())
            for value in WILD_VALUES:
                far = (value > x.max(axis=0) + span) | (value < x.min(axis=0) - span)
                railed = np.where(
                    np.eye(len(span), dtype=bool), value, np.resize(rows, (len(span),) * 2)
                )[far]
                flagged += (~model.familiar(railed)).tolist()
        print(f"{task}: {np.mean(flagged):.1%} of wild rows flagged, {np.mean(usual):.1%} of usual")


def streams(folder):
    """Every row of a drifting stream is taught, a few at a time, after it has been judged."""
    for task, name in (
        ("gas_drift", "stream"),
        ("gestures", "stream_u6"),
        ("air_quality", "stream"),
    ):
        (x, y), (rows, answers) = table(folder, task, "train"), table(folder, task, name)
        model = microdelta.train(x, y)
        frozen, flagged = 1 - model.familiar(rows).mean(), []
        for part in np.array_split(np.arange(len(rows)), min(len(rows), max(len(rows) // 20, 50))):
            flagged += (~model.familiar(rows[part])).tolist()
            model.learn(rows[part], answers[part])
        print(
            f"{task}: unfamiliar {frozen:.1%} untaught, {np.mean(flagged):.1%} while it is taught, "
            f"{1 - model.familiar(x).mean():.1%} of the training rows afterwards"
        )


def cost(_, shapes=SHAPES):
    """Modelled cycles, and RV32 instructions, on made-up classes: usual rows, and far ones."""
    for inputs, *hidden, classes in shapes:
        random = np.random.default_rng(0)
        y = np.arange(600 + COUNTED_ROWS) % classes
        x = random.normal(size=(classes, inputs))[y] + random.normal(size=(len(y), inputs))
        model = microdelta.train(x[:600], y[:600], task="classify", hidden=tuple(hidden))
        far = x[600:] * -1.5
        far = far[~model.familiar(far)]
        for core in ("m0", "m4", "rv32"):
            plain, _ = counted(replace(model.network, familiarity=None), core, x[600:])
            noting, asking = counted(model.network, core, x[600:])
            worst = counted(model.network, core, far)[1] if len(far) else np.nan
            print(
                f"{'-'.join(map(str, model.network.shape)):<12}{core:<5} predict {plain:7,.0f}, "
                f"+{noting - plain:3.0f} always, +{asking:5,.0f} when asked: "
                f"{(noting + asking) / plain - 1:4.0%}; "
                f"unfamiliar {(noting + worst) / plain - 1:4.0%}"
            )


def counted(network, core, rows):
    """The mean cost of a prediction, and of then asking whether it was familiar."""
    runner, costs = Runner(build_kernel(network, TARGETS[core]), initial_state(network)), []
    for row in rows:
        calls = ((ops.PREDICT, array("f", row)), (ops.FAMILIAR,), (ops.NOTHING,))
        predict, ask, idle = (runner.machine.cost(functools.partial(runner.run, *c)) for c in calls)
        costs.append((predict, ask - idle))
    return np.mean(costs, axis=0)


PARTS = {part.__name__: part for part in (left_out, wild, streams, cost)}

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, default=Path(__file__).parents[2] / "shared" / "data")
    parser.add_argument("parts", nargs="*", default=list(PARTS), help=", ".join(PARTS))
    arguments = parser.parse_args()
    for name in arguments.parts:
        if name == "cost" or arguments.data.is_dir():
            PARTS[name](arguments.data / "tasks")
        else:
            print(f"Skipped {name}: there is no folder {arguments.data}. Name one with --data.")
