"""Calls to a 64-32-10 model, timed from MicroPython on a board.

Run as `python -m benchmarks.board_calls PORT`. The targets are for a Pico at 125 MHz. It writes a
model named "digits" and the runtime to the board.
"""

import argparse

from sklearn.datasets import load_digits
from tests.support.installed import board_mpy, install
from tests.support.repl import run

import microdelta
from microdelta.export import bundle_for
from microdelta_firmware.compiler.targets import choose_target

CLOCK_MHZ = 125
PRODUCTS = 64 * 32 + 32 * 10
TARGETS_US = {
    ("native", "none", "array('h')"): 100,
    ("native", "all", "array('h')"): 130,
    ("native", "none", "list of floats"): 200,
    ("native", "all", "list of floats"): 200,
    ("viper", "none", "array('h')"): round(18 * PRODUCTS / CLOCK_MHZ),
    ("viper", "all", "array('h')"): round(18 * PRODUCTS / CLOCK_MHZ),
}

BOARD_SIDE = """
import gc, time, udelta
from array import array
model = udelta.load("digits")
rows = {rows}
forms = {{
    "array('h')": lambda row: array("h", row),
    "array('f')": lambda row: array("f", row),
    "list of floats": lambda row: [float(value) for value in row],
}}
def predict(model, readings):
    start = time.ticks_us()
    for reading in readings:
        model.predict(reading)
    return time.ticks_diff(time.ticks_us(), start) / len(readings)
def learn(model, readings):
    start = time.ticks_us()
    for number, reading in enumerate(readings):
        model.learn(reading, number % 10)
    return time.ticks_diff(time.ticks_us(), start) / len(readings)
def timed(call, form, count):
    readings = [forms[form](row) for row in rows[:count]]
    gc.collect()
    print(call(model, readings))
"""


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("port")
    parser.add_argument("--backends", nargs="+", default=["native", "viper", "bytecode"])
    options = parser.parse_args()
    port = options.port
    X, y = load_digits(return_X_y=True)
    print("backend   --learn  call     reading                µs  cycles/product  target µs")
    for learn in ("none", "all"):
        model = microdelta.train(X, y, hidden=(32,), bits=8, learn=learn)
        for backend in options.backends:
            install(port, bundle_for(model, "digits", choose_target(board_mpy(port), backend)))
            run(port, BOARD_SIDE.format(rows=X[:20].astype(int).tolist()), timeout=60)
            calls = [("predict", form) for form in ("array('h')", "array('f')", "list of floats")]
            for call, form in calls + [("learn", "array('h')")] * (learn == "all"):
                count = 2 if backend == "bytecode" else 20
                took = float(run(port, f"timed({call}, {form!r}, {count})", timeout=120))
                target = TARGETS_US.get((backend, learn, form), "") if call == "predict" else ""
                print(
                    f"{backend:9} {learn:8} {call:8} {form:15} {took:9,.0f} "
                    f"{took * CLOCK_MHZ / PRODUCTS:15.1f} {target:>10}"
                )


if __name__ == "__main__":
    main()
