"""examples/control, on the virtual board with its simulated joint."""

import re
import shutil
from pathlib import Path

import microdelta
from support.boards import power_on
from support.repl import run
from support.tables import command

EXAMPLE = Path(__file__).parents[1] / "examples/control"


def test_a_new_model_learns_to_move_the_joint(tmp_path):
    ranges = ("--input", "speed=-12:12", "--input", "acceleration=-60:60")
    made = command("new", "-o", tmp_path / "new.npz", *ranges, "--target", "torque=-3:3")
    assert made.exit_code == 0
    (flash := tmp_path / "flash").mkdir()
    shutil.copy(EXAMPLE / "joint.py", flash)
    with power_on("sim", flash) as port:
        with microdelta.connect(port) as board:
            board.deploy(microdelta.load(tmp_path / "new.npz"), "feedforward")
        printed = run(port, (EXAMPLE / "main.py").read_text(), soft_reset=True)
        with microdelta.connect(port) as board:
            learned = board.pull("feedforward")
    alone, learning, frozen = map(float, re.findall(r"([\d.]+) mrad", printed))
    assert max(learning, frozen) < 10 < 30 < alone, printed
    forwards, backwards, beyond = learned.predict([[3, 0], [-3, 0], [1e6, 1e6]])
    assert abs(forwards - 0.64) < 0.3 > abs(backwards + 0.64) and abs(beyond) < 3.001
