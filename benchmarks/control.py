"""Feed-forward learning from a `new` model, on a simulated joint with Stribeck friction at 1 kHz.

Run as `python -m benchmarks.control`. The loop runs on the virtual board. It learns for about 30 s
and is then frozen, at a different point of the path for each seed. An error is taken at the end of
its period, so even perfect tracking scores about 5 mrad.
"""

import tempfile
from pathlib import Path

import numpy as np
from tests.support.repl import run

import microdelta
from microdelta_firmware.board.virtual import sim

SEEDS = range(6)
LOOP = """
import math, udelta
from array import array
model, plan, ahead = udelta.load("joint"), array("f", [0, 0]), array("f", [0])
angle, speed, squares = 0.0, 9.64, [0, 0]
for period in range({periods} + 5000):
    slow, fast = 0.004 * period, 0.0091 * period
    wanted = 1.5 * math.sin(slow) + 0.4 * math.sin(fast)
    plan[0] = 6 * math.cos(slow) + 3.64 * math.cos(fast)
    plan[1] = -24 * math.sin(slow) - 33.124 * math.sin(fast)
    model.predict_into(plan, ahead)
    torque = {helped} * ahead[0] + 20 * (wanted - angle) + 0.8 * (plan[0] - speed)
    if period < {periods}:
        model.learn(plan, torque)
    friction = 0.08 * speed + (0.4 + 0.2 * math.exp(-speed * speed)) * math.tanh(speed / 0.1)
    speed += 0.001 * (max(-8, min(8, torque)) - friction) / 0.016
    angle += 0.001 * speed
    if period >= {periods} - 5000:
        squares[period >= {periods}] += (wanted - angle) ** 2
print(*(1000 * math.sqrt(each / 5000) for each in squares))
"""


def track(seed: int, helped: int = 1) -> list[float]:
    """RMS error in mrad: in the last 5 s of learning, and in the 5 s after."""
    inputs = {"speed": (-12, 12), "acceleration": (-60, 60)}
    loop = LOOP.format(periods=30_000 + 270 * seed, helped=helped)
    with tempfile.TemporaryDirectory() as flash, sim.sim_board(Path(flash)) as port:
        with microdelta.connect(port) as board:
            board.deploy(microdelta.new(inputs, target={"torque": (-3, 3)}, seed=seed), "joint")
        return [float(word) for word in run(port, loop, soft_reset=True).split()]


def main() -> None:
    print(f"feedback alone: {track(0, helped=0)[1]:.1f} mrad")
    found = np.array([track(seed) for seed in SEEDS])
    for name, errors in zip(("learning", "frozen"), found.T, strict=True):
        print(f"{name}: {errors.mean():.1f} mrad; each seed {errors.round(1)}")


if __name__ == "__main__":
    main()
