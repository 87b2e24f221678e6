"""What a 64-32-10 model loads as after a power cut at each write of a save or a reset.

Run as `python -m benchmarks.power_cuts`. The file systems are MicroPython's own, on the virtual
board; the flash under them is simulated.
"""

import tempfile
from collections import Counter, defaultdict
from pathlib import Path

from sklearn.datasets import load_digits
from tests.support.installed import board_mpy, survey_power_cuts

import microdelta
from microdelta.export import bundle_for, write_package
from microdelta_firmware.board.virtual.sim import sim_board
from microdelta_firmware.compiler.targets import choose_target

OUTCOMES = ("old", "new", "older", "lost", "WRONG")


def main() -> None:
    X, y = load_digits(return_X_y=True)
    model = microdelta.train(X, y, hidden=(32,), bits=8)
    print("Target: only old or new on littlefs; never WRONG; what FAT loses is counted.")
    print(f"{'system':10} {'last write':13} {'action':12}", *(f"{name:>6}" for name in OUTCOMES))
    with tempfile.TemporaryDirectory() as flash, sim_board(Path(flash)) as port:
        bundle = bundle_for(model, "digits", choose_target(board_mpy(port)))
        write_package(bundle, Path(flash, "lib"))
        for system in ("littlefs", "littlefs1", "fat"):
            rows: dict[tuple[str, str], Counter[str]] = defaultdict(Counter)
            found = survey_power_cuts(port, system, "digits", X[0].tolist())
            for (action, tear), counts in found.items():
                sound = set(counts) <= {"old", "new"}
                rows[tear, "(others)" if sound else action].update(counts)
            for (tear, action), total in sorted(rows.items()):
                print(f"{system:10} {tear:13} {action:12}", *(f"{total[n]:6}" for n in OUTCOMES))


if __name__ == "__main__":
    main()
