"""The instructions that an ESP32 and an S2 run, beside Espressif's libraries, tuned C and viper.

Run as `python -m benchmarks.xtensa [--data FOLDER]`. Counting viper needs Debian's qemu-user and
binutils-xtensa-lx106, and leaves out the MicroPython helpers that it calls.
"""

import argparse
import tomllib
from array import array
from pathlib import Path
from statistics import geometric_mean

from benchmarks.shapes import SHAPES, Trained, trained
from tests.support import xtensa

from microdelta_firmware.compiler.build import build_kernel
from microdelta_firmware.compiler.emulator.runner import Runner
from microdelta_firmware.compiler.micropython.mpy import unwrap_code
from microdelta_firmware.compiler.targets import TARGETS
from udelta import ops

LIBRARIES = tomllib.loads(Path(__file__).with_name("libraries.toml").read_text())
NATIVE = ("esp32", "esp32s2")
ROWS = 4  # viper is traced one instruction at a time, which is slow
VIPER = xtensa.TARGET


def count(case: Trained, target: str) -> dict[str, float]:
    """Means for a row given as array('f'). Half of the labels that are taught are wrong."""
    kernel = build_kernel(case.model.network, TARGETS[target])
    readings = [array("f", row) for row in case.rows[:ROWS]]
    predictions = [(ops.PREDICT, reading) for reading in readings]
    lessons = [
        call
        for reading, label in zip(readings, case.labels.tolist(), strict=False)
        for call in ((ops.READ, reading), (ops.LEARN + ops.ARGUMENT * label, None))
    ]
    if target == VIPER:
        traced = xtensa.profile(kernel, predictions + lessons, case.model.state)
        costs = [cost.instructions.total() for cost in traced]
        found = {"code bytes": sum(map(len, xtensa.read_module(kernel.module)[2].values()))}
    else:
        runner = Runner(kernel, case.model.state)
        cost = runner.machine.cost
        costs = [cost(lambda call=call: runner.run(*call)) for call in predictions + lessons]
        found = {
            "network": cost(lambda: runner.call("forward")),
            "code bytes": len(unwrap_code(kernel.module)),
        }
    return {"predict": sum(costs[:ROWS]) / ROWS, "learn": sum(costs[ROWS:]) / ROWS, **found}


def show(title: str, costs: list[float], ours: dict[str, list[float]] | None = None) -> None:
    """With `ours`, also how many times more these costs are."""
    ratios = (
        f"{geometric_mean(a / b for a, b in zip(costs, own, strict=True)):6.2f}x {name}"
        for name, own in (ours or {}).items()
    )
    print(f"{title:34}", *(f"{cost:11,.0f}" for cost in costs), *ratios)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, default=Path("../shared/data"))
    folder = parser.parse_args().data
    print(f"{'':34}", *(f"{shape:>11}" for shape in SHAPES))
    for bits in (8, 16):
        print(f"A learner of {bits} bits")
        cases = [trained(shape, folder, bits=bits, epochs=10) for shape in SHAPES]
        targets = (*NATIVE, VIPER) if bits == 8 else NATIVE
        counts = {target: [count(case, target) for case in cases] for target in targets}
        for what in ("network", "predict", "learn", "code bytes"):
            ours = {target: [each[what] for each in counts[target]] for target in NATIVE}
            for target, costs in ours.items():
                show(f"{what}, {target}", costs)
            if what == "network":
                for library, costs in (LIBRARIES["esp32"] | LIBRARIES["esp32s3"]).items():
                    show(f"  {library}", costs, ours)
            elif VIPER in counts:
                show("  viper", [each[what] for each in counts[VIPER]], ours)


if __name__ == "__main__":
    main()
