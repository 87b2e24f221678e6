"""Finding a rare fault: by default, after longer training, and with more weight on it.

Run as `python -m benchmarks.rare_fault --data FOLDER`. Each figure is the mean of three seeds.
"""

import argparse
from pathlib import Path

import numpy as np

from microdelta import data
from microdelta.fitting import fit
from microdelta.training import Options

SEEDS = (0, 1, 2)
FAULT = 1


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, default=Path("../shared/data"))
    folder = parser.parse_args().data / "tasks" / "machine_failure"
    if not folder.is_dir():
        print(f"Skipped, as there is no {folder}. Name the folder with --data.")
        return
    training, test = (data.select(data.read([folder / name])) for name in ("train.csv", "test.csv"))
    for options in ({}, {"epochs": 200}, {"class_weight": {FAULT: 4}}):
        models = [fit(training, Options(seed=seed, **options)) for seed in SEEDS]
        scores = [model.evaluate(test.x, test.answers) for model in models]
        recall = np.array([each["recall"][FAULT] for each in scores])
        precision = np.array([each["precision"][FAULT] for each in scores])
        f1 = 2 * recall * precision / (recall + precision)
        print(
            f"{options or 'default'}: F1 {f1.mean():.3f} {f1.round(3)}, "
            f"recall {recall.mean():.1%}, precision {precision.mean():.1%}, "
            f"bits {[model.network.bits for model in models]}"
        )


if __name__ == "__main__":
    main()
