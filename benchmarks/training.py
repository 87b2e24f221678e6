"""Accuracy and fitting time beside scikit-learn's, and the cost of a million rows.

python -m benchmarks.training [--data FOLDER] [--rows N]
"""

import argparse
import json
import os
import subprocess
import sys
import tempfile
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
from microdelta.scores import score

SEEDS = range(3)
# The files that come later than train.csv, and the accuracy to reach on them.
TASKS = {
    "pendigits": ("test.csv", 0.972),
    "wall_following": ("test.csv", 0.905),
    "gas_drift": ("stream.csv", None),
    "gestures": ("stream_u*.csv", None),
    "air_quality": ("stream.csv", None),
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
            figures[name] = score(predict(x_later), y_later, classify)
        results.append(figures)
    return pd.DataFrame(results).mean().to_dict()


def show_tasks(folder: Path) -> None:
    print(
        "task             fixed  target    float  lost to fixed point     MLP  linear  bits  time"
    )
    for name, (later, target) in TASKS.items():
        classify = name not in REGRESSIONS
        got = compare(folder / name, later, classify)
        if classify:
            lost = f"{100 * (got['float'] - got['fixed']):+.2f} points (0.3)"
        else:
            lost = f"{got['fixed'] / got['float'] - 1:+.2%} (1%)"
        print(
            f"{name:15} {got['fixed']:.4f}  {target or '':6}   {got['float']:.4f}  {lost:19}  "
            f"{got['theirs']:.4f}  {got['linear']:.4f}  {got['bits']:4.3g}  "
            f"{got['seconds']:.2f} s, "
            f"{got['seconds'] / got['their_seconds']:.2f} of the MLP's{' (0.2)' if target else ''}"
        )


def write_rows(path: Path, rows: int) -> None:
    """Simulated: 16 columns, and four classes that no line separates."""
    rng = np.random.default_rng(0)
    with path.open("w") as file:
        print(*(f"s{column}" for column in range(16)), "label", sep=",", file=file)
        for _ in range(10):
            x = rng.normal(size=(rows // 10, 16))
            y = (x[:, 0] * x[:, 1] > 0) + 2 * (x[:, 2:].sum(axis=1) > 0)
            np.savetxt(file, np.column_stack([100 * x, y]), ["%.3f"] * 16 + ["%d"], ",")


def show_growth(most: int) -> None:
    print("\n`microdelta train` on a CSV file. Targets for a million rows: 30 s and 1,000 MB.")
    with tempfile.TemporaryDirectory() as folder:
        for rows in (most // 100, most // 10, most):
            table, model = Path(folder, "rows.csv"), Path(folder, "model.npz")
            write_rows(table, rows)
            command = [sys.executable, "-m", "microdelta", "train", table, "-o", model, "--json"]
            with subprocess.Popen(
                command, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL
            ) as child:
                result = json.load(child.stdout)
                usage = os.wait4(child.pid, 0)[2]
            megabytes = usage.ru_maxrss / (1e6 if sys.platform == "darwin" else 1e3)
            print(
                f"{rows:9,} rows: {usage.ru_utime + usage.ru_stime:5.1f} CPU s, "
                f"at most {megabytes:4.0f} MB, validation {result['validation']['fixed']:.4f}"
            )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, default=Path(__file__).parents[2] / "shared" / "data")
    parser.add_argument("--rows", type=int, default=1_000_000)
    arguments = parser.parse_args()
    warnings.simplefilter("ignore", ConvergenceWarning)
    if (arguments.data / "tasks").is_dir():
        show_tasks(arguments.data / "tasks")
    else:
        print(f"Skipped the accuracy table: no data at {arguments.data}. Name it with --data.")
    show_growth(arguments.rows)


if __name__ == "__main__":
    main()
