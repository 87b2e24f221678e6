"""Each example's own main.py, on a virtual board whose sensors replay simulated readings."""

import json
import re
import runpy
import shlex
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

import microdelta
from microdelta_firmware.board.virtual.sim import flash_folder
from support import streams
from support.boards import power_on
from support.repl import run
from support.tables import command_json

TESTS = Path(__file__).parent
EXAMPLES = TESTS.parent / "examples"


class Rig:
    """The board that `--port sim` names."""

    def __init__(self):
        self.flash = flash_folder("sim")
        with power_on("sim", self.flash):
            shutil.copy(TESTS / "support" / "replay_board.py", self.flash / "boot.py")

    def wire(self, moments, again=False):
        lines = map(json.dumps, [{"again": again}, *moments])
        (self.flash / "replay.json").write_text("\n".join(lines))

    def start(self, example, moments):
        """Make the example the board's main.py, with these moments going round. Gives its path."""
        self.wire(moments, again=True)
        return Path(shutil.copy(EXAMPLES / example / "main.py", self.flash))

    def play(self, example, moments):
        """The lines that the program prints, from power-on to the last moment."""
        self.wire(moments)
        source = (EXAMPLES / example / "main.py").read_text()
        with power_on("sim", self.flash) as port:
            code = f"try:\n exec({source!r})\nexcept SystemExit:\n pass"
            return run(port, code, soft_reset=True).splitlines()


@pytest.fixture
def rig(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    return Rig()


def moments_of(readings):
    return [{"values": values} for values in np.asarray(readings, int).tolist()]


def test_gestures_are_recorded_recognised_and_taught(rig):
    """By the commands in the manual."""
    rng = np.random.default_rng(0)
    known = ["circle", "punch", "shake"]
    for number, (recording, label) in enumerate(zip(*streams.gestures(rng, known, 8), strict=True)):
        Path("recordings", label).mkdir(parents=True, exist_ok=True)
        np.savetxt(f"recordings/{label}/{number}.csv", recording, "x: %d, y: %d, z: %d")
    program = rig.start("gestures", moments_of(streams.rest(rng, 80)))
    page = (TESTS.parent / "docs" / "streams.md").read_text(encoding="utf-8")
    for line in re.findall(r"^microdelta (.*)", page, re.MULTILINE):
        result = command_json(*shlex.split(line))
        program.unlink(missing_ok=True)  # it is `play` that runs it from here on
    assert (result["rows"], result["mismatches"]) == (25, 0)

    def perform(names):
        return moments_of(streams.with_rest(rng, [streams.gesture(rng, n) for n in names])[0])

    press = [moment | {"pressed": True} for moment in moments_of(streams.rest(rng, 5))]
    lessons = [moment for _ in range(5) for moment in perform(["lift"]) + press]
    printed = rig.play("gestures", press + perform(known) + lessons)
    assert "no window or gesture yet" in printed[0]
    assert printed[1:4] == known
    assert printed.count("Learned.") == 5
    assert rig.play("gestures", perform(["lift", *known])) == ["mine", *known]


def test_an_ageing_sensor_recalibrates_itself(rig):
    rng = np.random.default_rng(0)

    def seconds(count, ageing, every):
        ppm, heat = rng.uniform(0, 100, count), rng.uniform(20000, 40000, count)
        counts = 9000 + 300 * ppm + 0.2 * heat + ageing + rng.normal(0, 100, count)
        moments = moments_of(np.column_stack([counts, heat]))
        for at in range(every - 1, count, every):
            moments[at]["sent"] = f"{ppm[at]:.1f}\r\n"
        return moments, ppm

    program = rig.start("recalibration", seconds(300, 0, every=1)[0])
    command_json("record", "-o", "recordings", "--label", "first", "--rows", 300, "--port", "sim")
    program.unlink()
    command_json("train", "recordings", "--task", "regress", "-o", "gas.npz")
    command_json("deploy", "gas.npz", "--port", "sim")
    moments, ppm = seconds(1000, 4500, every=20)
    errors = np.abs([float(line.split()[0]) for line in rig.play("recalibration", moments)] - ppm)
    assert errors[:19].mean() > 12
    assert errors[-100:].mean() < 3


def test_a_users_own_hardware_test_passes_and_its_program_runs(rig):
    tests = EXAMPLES / "hardware_test" / "test_motor.py"
    copy = shutil.copy(tests, ".")
    command = [sys.executable, "-m", "pytest", copy, "--microdelta-port", "sim"]
    done = subprocess.run(command, capture_output=True, text=True, timeout=120)
    assert "2 passed" in done.stdout, done.stdout
    with microdelta.connect("sim") as board:
        assert board.pull("motor").steps == 0
    sound, worn = runpy.run_path(str(tests))["recordings"](1, seed=3)[0]
    stopped = np.full((500, 1), 32768)
    printed = rig.play("hardware_test", moments_of(np.vstack([sound, sound, worn, stopped])))
    assert printed == ["The motor is sound", "The motor is worn"]
