"""A rare fault, longer training, and what 8 bits cost, with default settings.

Run as `python -m benchmarks.classes --data FOLDER`. Each figure is the mean of three seeds.
"""

import argparse
from pathlib import Path

import numpy as np

from microdelta import data
from microdelta.fitting import fit
from microdelta.training import Options

SEEDS = (0, 1, 2)
TESTS = {
    "wall_following": "test.csv",
    "pendigits": "test.csv",
    "gestures": "stream_u*.csv",
    "gas_drift": "stream.csv",
}


def trained(folder: Path, pattern: str, **options):
    """A model for each seed, with its scores on the test files."""
    training = data.select(data.read([folder / "train.csv"]))
    target = training.targets[0]
    test = data.select(data.read(sorted(folder.glob(pattern))), target=target)
    models = [fit(training, Options(seed=seed, **options)) for seed in SEEDS]
    return models, [model.evaluate(test.x, test.answers) for model in models]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, default=Path("../shared/data"))
    tasks = parser.parse_args().data / "tasks"
    if not tasks.is_dir():
        print(f"Skipped, as there is no {tasks}. Name the folder with --data.")
        return
    for options in ({}, {"epochs": 200}, {"class_weight": {1: 4}}):
        models, scores = trained(tasks / "machine_failure", "test.csv", **options)
        recall, precision = (
            np.array([s[key][1] for s in scores]) for key in ("recall", "precision")
        )
        f1 = 2 * recall * precision / (recall + precision)
        print(
            f"machine_failure {options or ''}: F1 {f1.mean():.3f} {f1.round(3)}, recall "
            f"{recall.mean():.1%}, precision {precision.mean():.1%}, "
            f"bits {[model.network.bits for model in models]}"
        )
    for name, pattern in TESTS.items():
        models, scores = trained(tasks / name, pattern)
        fixed, floating = (
            np.mean([s[key] for s in scores]) for key in ("accuracy", "float_accuracy")
        )
        bits = [model.network.bits for model in models]
        print(f"{name}: bits {bits}, {fixed:.2%} in fixed point and {floating:.2%} in float")


if __name__ == "__main__":
    main()
