"""Calibrations and plants with a memory, in fixed point with default settings.

Run as `python -m benchmarks.calibration --data FOLDER`. Figures are the mean of three seeds. With
`--port`, calls are timed on that board instead, which gets the runtime and a model named "timed".
"""

import argparse
import time
import warnings
from pathlib import Path

import numpy as np
from benchmarks.board_calls import QUANTITY_CALLS, ROWS, time_calls
from sklearn.compose import TransformedTargetRegressor
from sklearn.linear_model import LinearRegression
from sklearn.neural_network import MLPRegressor
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

import microdelta
from microdelta import data, scores
from microdelta.training.quantities.lag_table import lag_table, starts
from microdelta_firmware.model.lags import Lags
from microdelta_firmware.reference.lags import run_free

SEEDS = (0, 1, 2)
CALIBRATIONS = ("thermistor", "arm", "load_cell", "two_barometers")
LAGS = {"silverbox": 3, "wiener_hammerstein": 6}


def peers(x: np.ndarray, y: np.ndarray) -> dict[str, list]:
    """A least-squares line, and scikit-learn's 16 tanh units by L-BFGS."""

    def network(seed: int) -> TransformedTargetRegressor:
        units = MLPRegressor(
            hidden_layer_sizes=(16,), activation="tanh", solver="lbfgs", random_state=seed
        )
        units.set_params(alpha=0, max_iter=2000, tol=1e-10)
        pipeline = make_pipeline(StandardScaler(), units)
        return TransformedTargetRegressor(pipeline, transformer=StandardScaler())

    warnings.simplefilter("ignore")  # it has not converged, and would take minutes to
    return {
        "line": [LinearRegression().fit(x, y)],
        "scikit-learn": [network(seed).fit(x, y) for seed in SEEDS],
    }


def trained(folder: Path, lags: int | None) -> tuple[data.Dataset, data.Dataset, list]:
    training, test = (
        data.select(data.read(folder / f"{part}.csv"), lags=lags) for part in ("train", "test")
    )
    started = time.process_time()
    models = [microdelta.fit(training, microdelta.Options(lags=lags, seed=seed)) for seed in SEEDS]
    seconds = (time.process_time() - started) / len(SEEDS)
    print(f"{folder.name}: {models[0]}, {seconds:.1f} CPU s to train", flush=True)
    return training, test, models


def calibration(folder: Path, compare: bool) -> None:
    training, test, models = trained(folder, None)
    for name, each in {
        "microdelta": models,
        **(peers(training.x, training.y) if compare else {}),
    }.items():
        worst = [100 * scores.max_error(m.predict(test.x), test.y) / np.ptp(test.y) for m in each]
        print(f"  {name:13} worst error, % of range: {np.mean(worst):.2g} {np.round(worst, 4)}")


def dynamics(folder: Path, count: int, compare: bool) -> None:
    training, test, models = trained(folder, count)
    lags = Lags(count, 1, 1)
    training, test = lag_table(lags, training), lag_table(lags, test)
    begin = starts(lags, test.x, test.y)
    for name, each in {
        "microdelta": models,
        **(peers(training.x, training.y) if compare else {}),
    }.items():
        errors = []
        for model in each:
            free = run_free(lags, lambda x, m=model: m.predict(x).reshape(-1, 1), test.x, begin)
            errors.append([1000 * scores.rmse(model.predict(x), test.y) for x in (test.x, free)])
        ahead, free = np.mean(errors, axis=0)
        print(f"  {name:13} RMSE, mV: {ahead:.2g} one row ahead, {free:.2g} running freely")


def on_board(port: str) -> None:
    x = np.random.default_rng(0).uniform(0, 1000, (1000, 3))
    y = np.sin(x[:, 0] / 300) * x[:, 1] + x[:, 2]
    model = microdelta.train(x[ROWS:], y[ROWS:], hidden=(16,))
    time_calls(port, model, x[:ROWS], y[:ROWS], QUANTITY_CALLS)
    y = np.convolve(np.tanh(x[:, 0] / 500), [0.5, 0.3, 0.2])[: len(x)]
    model = microdelta.train(x[:, :1], y, lags=3, hidden=(16,))
    calls = [*QUANTITY_CALLS, ("model.observe(y)", "tuple of floats")]
    time_calls(port, model, x[:ROWS, :1], y[:ROWS], calls)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, default=Path("../shared/data"))
    parser.add_argument("--alone", action="store_true", help="leave out the line and scikit-learn")
    parser.add_argument("--port")
    options = parser.parse_args()
    if options.port:
        on_board(options.port)
    elif not options.data.is_dir():
        print(f"Skipped, as there is no {options.data}. Name the folder with --data.")
    else:
        for name in CALIBRATIONS:
            calibration(options.data / "calibration" / name, not options.alone)
        for name, count in LAGS.items():
            dynamics(options.data / "dynamics" / name, count, not options.alone)


if __name__ == "__main__":
    main()
