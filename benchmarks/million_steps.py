"""A million calls of `learn` on real MicroPython, against the integer reference.

Run as `python -m benchmarks.million_steps`, after `make qemu`. It takes about ten minutes. The
stream is simulated: noisy classes whose labels move on by one every 10,000 samples.
"""

import argparse
import tempfile
from contextlib import AbstractContextManager
from pathlib import Path

import numpy as np
from tests.support.installed import ask, board_mpy, install
from tests.support.qemu import qemu_board
from tests.support.repl import run

import microdelta
from microdelta.export import bundle_for, write_package
from microdelta_firmware.board.virtual.sim import sim_board
from microdelta_firmware.compiler.targets import choose_target

CLASSES, INPUTS, POOL, STRETCH = 4, 7, 251, 10_000

START = """
import udelta
from array import array
model, rows, classes = udelta.load("long"), [], {classes}
def teach(start):
    for turn in range(start, start + {stretch}):
        row = turn % len(rows)
        model.learn(rows[row], (classes[row] + start // {stretch}) % {count})
"""


def on_board(board: AbstractContextManager[str], flash: Path | None, model, X, y, steps) -> bytes:
    """The state after learning."""
    with board as port:
        bundle = bundle_for(model, "long", choose_target(board_mpy(port)))
        write_package(bundle, flash / "lib") if flash else install(port, bundle)
        run(port, START.format(classes=y.tolist(), stretch=STRETCH, count=CLASSES))
        for row in X.tolist():
            run(port, f"rows.append(array('h', {row}))")
        for start in range(0, steps, STRETCH):
            run(port, f"teach({start})", timeout=300)
        assert ask(port, "model.steps") == steps
        return ask(port, "bytes(model._state)")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--stretches", type=int, default=100, help="of 10,000 samples each")
    parser.add_argument("--boards", nargs="*", default=["m0", "m4f", "rv32"])
    options = parser.parse_args()
    steps, rng = options.stretches * STRETCH, np.random.default_rng(0)
    y = rng.integers(CLASSES, size=POOL)
    X = (rng.normal(0, 100, (CLASSES, INPUTS))[y] + rng.normal(0, 80, (POOL, INPUTS))).astype(int)
    model = microdelta.train(X, y, hidden=(12,), bits=8)

    with tempfile.TemporaryDirectory() as flash:
        found = {"sim": on_board(sim_board(Path(flash)), Path(flash), model, X, y, steps)}
    found |= {name: on_board(qemu_board(name), None, model, X, y, steps) for name in options.boards}

    turns = np.arange(steps)
    labels = (y[turns % POOL] + turns // STRETCH) % CLASSES
    right = (model.learn(X[turns % POOL], labels) == labels).reshape(-1, STRETCH).mean(axis=1)
    print(f"{steps:,} steps; right in the first 10,000: {right[0]:.1%}, the last: {right[-1]:.1%}")
    for name, state in found.items():
        print(f"{name:5}", "equal" if state == model.state else "DIFFERENT")


if __name__ == "__main__":
    main()
