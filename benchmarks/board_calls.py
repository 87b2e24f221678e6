"""The calls that people write, timed from MicroPython on a board, with default settings.

Run as `python -m benchmarks.board_calls PORT`. The targets are for a Pico at 125 MHz. It writes
the runtime and a model named "timed" to the board.
"""

import argparse

import numpy as np
from sklearn.datasets import load_digits
from tests.support.installed import board_mpy, install
from tests.support.repl import run

import microdelta
from microdelta.export import bundle_for
from microdelta_firmware.compiler.targets import choose_target

ROWS = 40  # which are not trained on
FORMS = {
    "tuple of floats": "tuple(float(value) for value in row)",
    "tuple of ints": "tuple(int(value) for value in row)",
    "array('h')": "array('h', [int(value) for value in row])",
    "array('f')": "array('f', row)",
}
CLASS_CALLS = [
    *(("model.predict(x)", form) for form in FORMS),
    ("model.predict(x); model.familiar", "tuple of floats"),
    ("sure.predict(x)", "tuple of floats"),
    ("model.learn(x, y)", "tuple of floats"),
]
QUANTITY_CALLS = [
    (call, "tuple of floats")
    for call in ("model.predict_into(x, out)", "model.predict(x)", "model.learn(x, y)")
]
# Required, and the goal.
TARGETS_US = {
    ("64-32-10", "sure.predict(x)"): (125, 100),
    ("2-32-1", "model.predict_into(x, out)"): (60, 40),
    ("2-32-1", "model.learn(x, y)"): (150, 100),
}

BOARD_SIDE = """
import gc, time, udelta
from array import array
model, out = udelta.load("timed"), array("f", [0])
# With min_confidence, a prediction also checks whether its reading is familiar.
sure = udelta.load("timed", min_confidence=0.01) if model.labels else None
def timed(model, sure, out, samples):
    gc.collect()
    start = time.ticks_us()
    for x, y in samples:
        pass
    middle = time.ticks_us()
    for x, y in samples:
        {call}
    return time.ticks_diff(time.ticks_us(), middle) - time.ticks_diff(middle, start)
print(timed(model, sure, out, [({form}, y) for row, y in {samples}]))
"""


def noisy_surface() -> tuple[np.ndarray, np.ndarray]:
    random = np.random.default_rng(0)
    X = random.uniform(0, 1000, (2000, 2))
    return X, np.sin(X[:, 0] / 200) * X[:, 1] + random.normal(0, 30, len(X))


def time_calls(
    port: str,
    model: microdelta.Model,
    X: np.ndarray,
    y: np.ndarray,
    calls: list[tuple[str, str]],
    backend: str | None = None,
) -> None:
    shape = "-".join(map(str, model.network.shape))
    print(f"{shape}, {model.network.bits} bits")
    install(port, bundle_for(model, "timed", choose_target(board_mpy(port), backend)))
    samples = list(zip(X.round(2).tolist(), y.tolist(), strict=True))
    for call, form in calls:
        script = BOARD_SIDE.format(call=call, form=FORMS[form], samples=samples)
        took = int(run(port, script, timeout=120, soft_reset=True)) / len(X)
        print(f"  {call:33} {form:16} {took:8,.0f} µs", *TARGETS_US.get((shape, call), ()))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("port")
    parser.add_argument("--backend")
    options = parser.parse_args()
    port, rows = options.port, 2 if options.backend == "bytecode" else ROWS
    jobs = [
        (load_digits(return_X_y=True), {}, CLASS_CALLS),
        (noisy_surface(), {}, QUANTITY_CALLS),
        (noisy_surface(), {"hidden": (32,)}, QUANTITY_CALLS),
        (noisy_surface(), {"hidden": (32,), "bits": 16}, QUANTITY_CALLS),
    ]
    for (X, y), chosen, calls in jobs:
        model = microdelta.train(X[ROWS:], y[ROWS:], **chosen)
        print(chosen or "default settings", end=": ")
        time_calls(port, model, X[:rows], y[:rows], calls, options.backend)


if __name__ == "__main__":
    main()
