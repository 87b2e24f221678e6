"""The heap that a 64-32-10 model holds on a 32-bit board, with the runtime and all code.

Run as `python -m benchmarks.heap`. It needs the QEMU boards: `make qemu`.
"""

from sklearn.datasets import load_digits
from tests.support.installed import board_mpy, install
from tests.support.qemu import qemu_board
from tests.support.repl import run

import microdelta
from microdelta.export import bundle_for
from microdelta_firmware.board.bundle import Bundle
from microdelta_firmware.compiler.targets import choose_target

TARGET_KB = {"none": 12, "all": 32}
BOARDS = (
    ("m0", "native"),
    ("m3", "native"),
    ("m4f", "native"),
    ("rv32", "native"),
    ("m3", "viper"),
)

# Each is sent on its own, so that no stale pointer on the stack keeps garbage alive.
USED = "import gc; udelta = model = None; gc.collect(); print(gc.mem_alloc())"
LOAD = "import udelta; model = udelta.load('digits'); model.predict([0] * 64)"
USED_NOW = "gc.collect(); print(gc.mem_alloc())"


def held(port: str, bundle: Bundle) -> int:
    """The bytes still in use after a collection."""
    install(port, bundle)
    before = int(run(port, USED))
    run(port, LOAD)
    return int(run(port, USED_NOW)) - before


def main() -> None:
    X, y = load_digits(return_X_y=True)
    print("--learn  board  backend   kernel  memory  runtime    held   target (bytes)")
    for learn, target in TARGET_KB.items():
        model = microdelta.train(X, y, hidden=(32,), bits=8, learn=learn)
        for name, backend in BOARDS:
            with qemu_board(name) as port:
                bundle = bundle_for(model, "digits", choose_target(board_mpy(port), backend))
                total = held(port, bundle)
            kernel, memory = len(bundle.files[bundle.record["kernel"]]), bundle.record["memory"]
            print(
                f"{learn:8} {name:6} {backend:8} {kernel:7,} {memory:7,} "
                f"{total - kernel - memory:8,} {total:7,} {target * 1024:8,}"
            )


if __name__ == "__main__":
    main()
