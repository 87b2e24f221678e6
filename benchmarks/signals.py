"""Sounds, vibration and short takes, with default settings.

Run as `python -m benchmarks.signals --data FOLDER`. Accuracies are the mean of three seeds.
"""

import argparse
import time
from pathlib import Path

import numpy as np

from microdelta import data
from microdelta.bench import bench
from microdelta.fitting import fit
from microdelta.training import Options

SEEDS = (0, 1, 2)
SETS = {
    "spoken_digits": {"window": "file"},
    "bearings": {"window": 1024},
    "nose": {"window": "file", "target": "file"},
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, default=Path("../shared/data"))
    signals = parser.parse_args().data / "signals"
    if not signals.is_dir():
        print(f"Skipped, as there is no {signals}. Name the folder with --data.")
        return
    for name, choices in SETS.items():
        training, test = (
            data.select(data.read([signals / name / part]), **choices) for part in ("train", "test")
        )
        started = time.process_time()
        models = [fit(training, Options(window=choices["window"], seed=seed)) for seed in SEEDS]
        seconds = (time.process_time() - started) / len(SEEDS)
        test = models[0].feed.samples(test)
        scores = [100 * model.evaluate(test.x, test.answers)["accuracy"] for model in models]
        cost = bench(models[0], "pico")
        print(
            f"{name}: {np.mean(scores):.1f}% {np.round(scores, 1)}, "
            f"{models[0].network.shape[0]} features, {seconds:.1f} CPU s to train; "
            f"Pico, modelled: {cost.predict_us:,.0f} us, {cost.ram_bytes:,} bytes of RAM"
        )


if __name__ == "__main__":
    main()
