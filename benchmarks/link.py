"""The link on a line like an ESP32's: 115,200 baud, 2 ms each way, and a 260-byte input ring.

Run as `python -m benchmarks.link`. The board is the virtual one, behind a proxy that sets the pace.
The link does not know that board's ring, and so uses 128 bytes of it; on an ESP32 it uses all 260.
The rows are sent both ways. Times are by the wall clock, so use a quiet machine.
"""

import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
from sklearn.datasets import load_digits
from tests.support.proxy import Proxy

import microdelta
from microdelta.backups import FOLDER_VARIABLE
from microdelta.board.rows import Rows
from microdelta_firmware.board.link.facts import RINGS
from microdelta_firmware.board.virtual.sim import sim_board

BAUD = 115_200
SECONDS = 4  # of samples in each run


def deploy_seconds(path: Path, port: str) -> float:
    """The whole command, from the start of Python."""
    start = time.perf_counter()
    command = [sys.executable, "-m", "microdelta", "deploy", path, "--port", port]
    subprocess.run(command, check=True, capture_output=True)
    return time.perf_counter() - start


def payload_share(board: microdelta.Board, X: np.ndarray, y: np.ndarray, learn: bool) -> float:
    """The readings' bytes over what the line could have carried during the whole call."""
    model = microdelta.train(X, y, hidden=(32,), epochs=2)
    board.deploy(model, "stream", force=True)
    size = Rows.of(model, X).size
    rows = np.arange(SECONDS * BAUD // 10 // size) % len(X)
    start = time.perf_counter()
    if learn:
        board.learn(model, X[rows], y[rows], name="stream")
    else:
        board.predict(model, X[rows], name="stream")
    return len(rows) * size / (BAUD / 10) / (time.perf_counter() - start)


def measure(X: np.ndarray, y: np.ndarray, scratch: Path) -> None:
    path = scratch / "digits.npz"
    with (
        sim_board(scratch / "flash") as port,
        Proxy(port, baud=BAUD, latency=0.002, ring=260) as line,
    ):
        microdelta.train(X, y, hidden=(32,)).save(path)
        for what, target in (("first", 8), ("unchanged", 2)):
            seconds = deploy_seconds(path, line.port)
            print(f"{what} deploy of 64-32-10: {seconds:.2f} s (target: at most {target})")
        for ring in (128, 260):
            RINGS[sys.platform] = ring
            print(f"Share of the line that is readings, with {ring} bytes of the ring in use:")
            with microdelta.connect(line.port, notify=lambda _: None) as board:
                for what, rows in (("16 B", X[:, 24:40]), ("64 B", X), ("256 B", X + 0.5)):
                    shares = [payload_share(board, rows, y, learn) for learn in (False, True)]
                    print(
                        f"  rows of {what}: predict {shares[0]:.1%}, learn {shares[1]:.1%} "
                        "(target: at least 75%)"
                    )
        print(f"Bytes lost to the ring: {line.overruns}")


def main() -> None:
    with tempfile.TemporaryDirectory() as scratch:
        os.environ[FOLDER_VARIABLE] = scratch
        measure(*load_digits(return_X_y=True), Path(scratch))


if __name__ == "__main__":
    main()
