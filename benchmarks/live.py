"""A 1 kHz loop that is watched, taught, pulled and given a new model, and how long its turns take.

Run as `python -m benchmarks.live [--port PORT] [STEP...]`. Times are by the board's own clock.
With no port the board is QEMU's RV32, whose clock then counts 8 ns for each instruction. A
board that is named gets a new main.py, and a model "m".
"""

import argparse
import os
import tempfile
from collections.abc import Callable
from contextlib import nullcontext

import numpy as np
from tests.support import live
from tests.support.qemu import qemu_board
from tests.support.repl import run

import microdelta
from microdelta.backups import FOLDER_VARIABLE
from microdelta.board import Seen
from microdelta_firmware.board.link import session

X = np.random.default_rng(0).integers(-1000, 1000, (400, 8))
Y = X[:, :4].argmax(axis=1)
LIMITS_MS = (1.1, 1.5, 2, 5, 15)
STEPS = ("status", "watch", "teach", "pull", "learn", "verify", "deploy")

# Run once the loop has been stopped.
COSTS = """
import gc, time, udelta
def us(work):
    gc.collect()
    began = time.ticks_us()
    work()
    return time.ticks_diff(time.ticks_us(), began)
def idle():
    for _ in range(500): udelta.poll()
def empty():
    for _ in range(500): pass
model = udelta.load("m")
gc.collect(); free = gc.mem_free()
first = us(lambda: udelta.poll())
gc.collect()
print("first poll: %d ms, %d bytes of heap" % (first // 1000, free - gc.mem_free()))
print("idle poll: %.1f us" % ((us(idle) - us(empty)) / 500))
for _ in range(3):
    model.learn([0] * 8, 0)
    whole = us(model.save)
model.learn([0] * 8, 0)
steps, pieces = udelta.saver.save(model), []
while model._learned.changes[0] != model._learned.saved_changes:
    pieces.append(us(lambda: next(steps)))
print("save(): %d ms; spread over polls, at most %d ms" % (whole // 1000, max(pieces) // 1000))
"""


def show(what: str, counts: dict[float, int]) -> None:
    times, total = np.array(list(counts)), sum(counts.values())
    shares = np.array(list(counts.values())) / total
    under = ", ".join(f"{shares[times < ms].sum():.1%} under {ms} ms" for ms in LIMITS_MS)
    print(f"{what}: {total:,}; {under}; the longest {times.max():.1f} ms")


def measure(port: str, chosen: list[str]) -> None:
    old, new = (microdelta.train(X, Y, hidden=(16,), epochs=20, seed=seed) for seed in (0, 1))
    with microdelta.connect(port, stop=True, notify=lambda _: None) as board:
        board.stop()
        board.deploy(old, "m", force=True)
        board.reset("m")
    run(port, "open('starts', 'w').close()")
    live.start(port, live.loop(wait="pass", rows=X))
    with microdelta.connect(port, stop=False, notify=lambda _: None) as board:
        steps: dict[str, Callable[[], object]] = {
            "status": board.status,
            "watch": lambda: print(
                f"watch: {rate(list(board.watch('m', rows=200))):.0f} rows a second"
            ),
            "teach": lambda: board.teach("m", 1, count=20),
            "pull": lambda: board.pull("m"),
            "learn": lambda: board.learn(old, X[:50], Y[:50]),
            "verify": lambda: print(board.verify(old, X[:50], steps=10)),
            "deploy": lambda: board.deploy(new, "m"),
        }
        for name in chosen:
            steps[name]()
    starts, periods, polls = live.findings(port)
    print(f"main.py started {starts} time(s)")
    show("periods", periods)
    show("polls", polls)
    print(run(port, COSTS, soft_reset=True, timeout=120), end="")


def rate(seen: list[Seen]) -> float:
    return (len(seen) - 1) / seen[-1].seconds


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--port")
    parser.add_argument("steps", nargs="*", help=f"some of {', '.join(STEPS)}; by default all")
    arguments = parser.parse_args()
    session.KNOCK_SECONDS = 20  # an emulator is slow to start its program
    counted = qemu_board("rv32", ["-icount", "shift=3"])
    with (
        tempfile.TemporaryDirectory() as os.environ[FOLDER_VARIABLE],
        nullcontext(arguments.port) if arguments.port else counted as port,
    ):
        measure(port, arguments.steps or list(STEPS))


if __name__ == "__main__":
    main()
