"""Board against host over long runs: on each QEMU board and backend, and on a noisy line.

Run as `python -m benchmarks.agreement [BOARD...]`. It needs the QEMU boards: `make qemu`.
"""

import os
import sys
import tempfile
from pathlib import Path

import numpy as np
from tests.support.proxy import Proxy
from tests.support.qemu import MACHINES, qemu_board

import microdelta
from microdelta.backups import FOLDER_VARIABLE
from microdelta_firmware.board.virtual.sim import sim_board
from microdelta_firmware.compiler.targets import BACKENDS

ROWS = 1000
NOISY_SEEDS = 5

_random = np.random.default_rng(0)
X = _random.normal(size=(2 * ROWS, 7)) * [1, 300, 0.01, 5, 5, 1, 1] + [0, 101325, 0, -40, 0, 0, 0]
_plain = (X - X.mean(axis=0)) / X.std(axis=0)
Y = {"classes": np.abs(_plain[:, :3]).argmax(axis=1), "regression": np.sin(_plain[:, :2]) * 9 + 20}
DRIFTED = X[ROWS:] + X.std(axis=0) * _random.normal(0, 0.5, 7)

Models = dict[tuple[str, int], microdelta.Model]


def on_qemu(name: str, models: Models) -> None:
    with qemu_board(name) as port:
        for backend in BACKENDS:
            with microdelta.connect(port, backend=backend) as board:
                for (task, bits), model in models.items():
                    board.deploy(model, force=True)
                    found = board.verify(model, DRIFTED, Y[task][ROWS:], steps=ROWS)
                    print(
                        f"{name:5} {found.backend:9} {task:11} {bits:2} bits: {found.mismatches} "
                        f"mismatches in {found.rows} predictions and {found.learning_steps} "
                        "learning steps (target: 0)",
                        flush=True,
                    )


def on_a_noisy_line(model: microdelta.Model, seed: int, flash: Path) -> None:
    """Connecting, the first deploy, learning and pulling all go through the proxy."""
    twin, y = microdelta.Model.from_bytes(model.to_bytes()), Y["classes"][ROWS:]
    twin.learn(DRIFTED, y)
    with (
        sim_board(flash) as port,
        Proxy(port, faults=0.001, ring=128, stalls=0.02, seed=seed) as line,
        microdelta.connect(line.port, notify=lambda _: None) as board,
    ):
        board.deploy(model, force=True)
        board.learn(model, DRIFTED, y)
        same = board.pull().to_bytes() == twin.to_bytes()
    print(
        f"noisy line, seed {seed}: {line.injected} faults, {line.overruns} bytes lost to the ring, "
        f"{'the same' if same else 'OTHER'} weights (target: the same)",
        flush=True,
    )


def main() -> None:
    models = {
        (task, bits): microdelta.train(X[:ROWS], y[:ROWS], hidden=(9,), bits=bits, epochs=30)
        for task, y in Y.items()
        for bits in (8, 16)
    }
    with tempfile.TemporaryDirectory() as scratch:
        os.environ[FOLDER_VARIABLE] = scratch
        for name in sys.argv[1:] or MACHINES:
            on_qemu(name, models)
        for seed in range(NOISY_SEEDS):
            on_a_noisy_line(models["classes", 8], seed, Path(scratch, str(seed)))


if __name__ == "__main__":
    main()
