"""The Xtensa instructions that an ESP32 runs for one call of a 64-32-10 model of digits.

Run as `python -m benchmarks.xtensa`. It needs Debian's qemu-user and binutils-xtensa-lx106.
"""

from array import array
from statistics import mean

from sklearn.datasets import load_digits
from tests.support import xtensa

import microdelta
from microdelta_firmware.compiler.build import build_kernel
from microdelta_firmware.compiler.targets import TARGETS
from udelta import ops

HELD_OUT = 10  # rows that are counted, one of each digit, and not trained on
PRODUCTS = 64 * 32 + 32 * 10

NOTE = f"""
Exact counts under qemu-xtensa, for {HELD_OUT} rows given as array('h'), from entering the kernel.
They are instructions, not cycles. MicroPython's helper functions, which the kernel calls to pass
arguments and find globals, are stubs here: their calls are counted, their instructions are not.
Per product is the mean over the {PRODUCTS:,} multiply-accumulates of one dense forward pass."""


def report(title: str, model: microdelta.Model, samples: list[list[tuple]]) -> None:
    """Each sample is the kernel calls behind one call of the model."""
    kernel = build_kernel(model.network, TARGETS[xtensa.TARGET])
    costs = iter(xtensa.profile(kernel, [call for calls in samples for call in calls], model.state))
    spent = [[next(costs) for _ in calls] for calls in samples]
    counts = [sum(cost.instructions.total() for cost in sample) for sample in spent]
    helpers = mean(sum(cost.helper_calls for cost in sample) for sample in spent)
    code = sum(map(len, xtensa.read_module(kernel.module)[2].values()))
    print(
        f"{title:30} {mean(counts):9,.0f} {min(counts):9,} {max(counts):9,} "
        f"{mean(counts) / PRODUCTS:12.1f} {helpers:13.0f} {code:11,}"
    )


def main() -> None:
    X, y = load_digits(return_X_y=True)
    frozen, default = (
        microdelta.train(X[HELD_OUT:], y[HELD_OUT:], hidden=(32,), bits=8, learn=learn)
        for learn in ("none", "all")
    )
    readings = [array("h", row) for row in X[:HELD_OUT].astype(int).tolist()]
    predictions = [[(ops.PREDICT, reading)] for reading in readings]

    def lessons(labels: list[int]) -> list[list[tuple]]:
        return [
            [(ops.READ, reading), (ops.LEARN + ops.ARGUMENT * label, None)]
            for reading, label in zip(readings, labels, strict=True)
        ]

    print(f"{'':30}      mean     least      most  per product  helper calls  code bytes")
    report("predict, --learn none", frozen, predictions)
    report("predict, default", default, predictions)
    report("learn, the true labels", default, lessons(y[:HELD_OUT].tolist()))
    report("learn, every label a surprise", default, lessons(((y[:HELD_OUT] + 1) % 10).tolist()))
    print(NOTE)


if __name__ == "__main__":
    main()
