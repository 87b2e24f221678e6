"""Accuracy and fitting time beside scikit-learn's, on real data and on wandering sensors.

python -m benchmarks.training [--data FOLDER]
"""

import argparse
import time
import warnings
from pathlib import Path

import numpy as np
import pandas as pd
from sklearn.exceptions import ConvergenceWarning
from sklearn.linear_model import LogisticRegression, Ridge
from sklearn.neural_network import MLPClassifier, MLPRegressor
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

import microdelta
from microdelta.scores import accuracy, rmse

SEEDS = range(3)
# The files that come later than train.csv.
TASKS = {
    "pendigits": "test.csv",
    "wall_following": "test.csv",
    "gas_drift": "stream.csv",
    "gestures": "stream_u*.csv",
    "air_quality": "stream.csv",
}
REGRESSIONS = ("air_quality",)


def read(folder: Path, pattern: str) -> tuple[np.ndarray, np.ndarray]:
    table = pd.concat(map(pd.read_csv, sorted(folder.glob(pattern))))
    return table.iloc[:, :-1].to_numpy(float), table.iloc[:, -1].to_numpy()


def compare(folder: Path, later: str, classify: bool) -> dict[str, float]:
    """Means over the seeds. Times are CPU seconds."""
    (x, y), (x_later, y_later) = read(folder, "train.csv"), read(folder, later)
    linear = make_pipeline(StandardScaler(), LogisticRegression() if classify else Ridge()).fit(
        x, y
    )
    results = []
    for seed in SEEDS:
        network = MLPClassifier if classify else MLPRegressor
        mlp = network(hidden_layer_sizes=(32,), max_iter=500, random_state=seed)
        started = time.process_time()
        theirs = make_pipeline(StandardScaler(), mlp).fit(x, y)
        between = time.process_time()
        ours = microdelta.train(x, y, task="classify" if classify else "regress", seed=seed)
        figures = {"seconds": time.process_time() - between, "their_seconds": between - started}
        figures["bits"] = ours.network.bits
        for name, predict in (
            ("fixed", ours.predict),
            ("float", ours.predict_float),
            ("theirs", theirs.predict),
            ("linear", linear.predict),
        ):
            figures[name] = (accuracy if classify else rmse)(predict(x_later), y_later)
        results.append(figures)
    return pd.DataFrame(results).mean().to_dict()


def show_tasks(folder: Path) -> None:
    print("task             fixed   float  lost to fixed point     MLP  linear  bits  time")
    for name, later in TASKS.items():
        classify = name not in REGRESSIONS
        got = compare(folder / name, later, classify)
        if classify:
            lost = f"{100 * (got['float'] - got['fixed']):+.2f} points"
        else:
            lost = f"{got['fixed'] / got['float'] - 1:+.2%}"
        print(
            f"{name:15} {got['fixed']:.4f}  {got['float']:.4f}  {lost:19}  "
            f"{got['theirs']:.4f}  {got['linear']:.4f}  {got['bits']:4.3g}  "
            f"{got['seconds']:.2f} s, "
            f"{got['seconds'] / got['their_seconds']:.2f} of the MLP's"
        )


def show_wandering() -> None:
    """Simulated: six random walks, and a linear target whose noise changes slowly too."""
    ratios = []
    for seed in range(100, 140):
        rng = np.random.default_rng(seed)
        x = np.cumsum(rng.normal(0, 0.05, (4000, 6)), axis=0)
        x += rng.normal(0, 0.1 * (seed % 3) ** 2, x.shape)
        noise = np.convolve(rng.normal(0, 0.04, len(x)), np.ones(50), "same")
        y = x @ rng.normal(size=6) + noise
        mlp = MLPRegressor(hidden_layer_sizes=(32,), max_iter=500, random_state=0)
        models = [make_pipeline(StandardScaler(), each) for each in (Ridge(), mlp)]
        models = [each.fit(x[:2000], y[:2000]) for each in (*models, microdelta.Regressor())]
        linear, *others = (rmse(each.predict(x[2000:]), y[2000:]) for each in models)
        ratios.append(np.array(others) / linear)
    print(f"\nRMSE on the later half of {len(ratios)} wandering series, over a linear model's:")
    for name, ratio in zip(("MLP", "microdelta"), np.transpose(ratios), strict=True):
        print(
            f"{name:10} median {np.median(ratio):.2f}, worst {ratio.max():.2f}, "
            f"over 1.1 in {np.sum(ratio > 1.1)}"
        )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, default=Path(__file__).parents[2] / "shared" / "data")
    arguments = parser.parse_args()
    warnings.simplefilter("ignore", ConvergenceWarning)
    if (arguments.data / "tasks").is_dir():
        show_tasks(arguments.data / "tasks")
    else:
        print(f"Skipped the accuracy table: no data at {arguments.data}. Name it with --data.")
    show_wandering()


if __name__ == "__main__":
    main()
