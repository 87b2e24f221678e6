"""Each example's own main.py, on a virtual board that is fed simulated readings."""

import re
import shlex
import shutil
import struct
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

import microdelta
from microdelta_firmware.board.virtual.sim import flash_folder
from support import streams
from support.machines import vibration
from support.tables import command_json

TESTS = Path(__file__).parent
EXAMPLES = TESTS.parent / "examples"


@pytest.fixture(autouse=True)
def scratch_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def run(example, **inputs):
    with microdelta.connect("sim") as board:
        return board.run(EXAMPLES / example / "main.py", **inputs)


def printing(lines):
    """Have the board that `--port sim` names print these, for `record`. Gives its main.py."""
    main = flash_folder("sim") / "main.py"
    main.write_text(f"while True:\n for line in {lines!r}: print(line)")
    return main


def test_gestures_are_recorded_recognised_and_taught():
    """By the commands in the manual."""
    rng = np.random.default_rng(0)
    known = ["circle", "punch", "shake"]
    for number, (recording, label) in enumerate(zip(*streams.gestures(rng, known, 8), strict=True)):
        Path("recordings", label).mkdir(parents=True, exist_ok=True)
        np.savetxt(f"recordings/{label}/{number}.csv", recording, "x: %d, y: %d, z: %d")
    at_rest = streams.rest(rng, 80)
    imu = {(0x68, 0x3A): b"\x01", (0x68, 0x3B): [struct.pack(">3h", *row) for row in at_rest]}
    untrained = run("gestures", i2c=imu)
    assert untrained.printed[-1] == "x: {}, y: {}, z: {}".format(*at_rest[-1])
    assert untrained.events[0].name == (0x68, 0x6B)  # it wakes the sensor first
    program = printing(untrained.printed)
    results = {}
    page = (TESTS.parent / "docs" / "streams.md").read_text(encoding="utf-8")
    for line in re.findall(r"^microdelta (.*)", page, re.MULTILINE):
        results[line.split()[0]] = command_json(*shlex.split(line))
        program.unlink(missing_ok=True)
    assert (results["verify"]["rows"], results["verify"]["mismatches"]) == (25, 0)

    shutil.copy(EXAMPLES / "gestures" / "main.py", ".")
    circle = streams.with_rest(rng, [streams.gesture(rng, "circle")])[0]
    np.savetxt("rest_circle_rest.csv", circle, "%d", ",", header="x,y,z", comments="")
    page, names = (TESTS.parent / "docs" / "hardware-tests.md").read_text(encoding="utf-8"), {}
    exec(re.findall(r"(?s)```python\n(.*?)```", page)[1], names)
    with microdelta.connect("sim") as board:
        names["test_it_names_a_circle"](board)

    def perform(names):
        return [
            (row, 1) for row in streams.with_rest(rng, [streams.gesture(rng, n) for n in names])[0]
        ]

    def play(moments):
        readings, button = zip(*moments, strict=True)
        inputs = {"feed": {"read": readings}, "pins": {15: [1, *button]}}
        return run("gestures", **inputs, restore=False).printed

    press = [(row, 0) for row in streams.rest(rng, 5)]
    lessons = [moment for _ in range(5) for moment in perform(["lift"]) + press]
    printed = play(press + perform(known) + lessons)
    assert "no window or gesture yet" in printed[0]
    assert printed[1:4] == known
    assert printed.count("Learned.") == 5
    assert play(perform(["lift", *known])) == ["mine", *known]


def test_an_ageing_sensor_recalibrates_itself():
    rng = np.random.default_rng(0)

    def seconds(count, ageing, every):
        ppm, heat = rng.uniform(0, 100, count), rng.uniform(20000, 40000, count)
        counts = 9000 + 300 * ppm + 0.2 * heat + ageing + rng.normal(0, 100, count)
        sent = [f"{ppm[at]:.1f}\r\n" if (at + 1) % every == 0 else None for at in range(count)]
        return run("recalibration", adc={26: counts, 27: heat}, uart={0: sent}), ppm

    program = printing(seconds(300, 0, every=1)[0].printed)
    command_json("record", "-o", "recordings", "--label", "first", "--rows", 300, "--port", "sim")
    program.unlink()
    command_json("train", "recordings", "--task", "regress", "-o", "gas.npz")
    command_json("deploy", "gas.npz", "--port", "sim")
    outcome, ppm = seconds(1000, 4500, every=20)
    errors = np.abs([float(line.split()[0]) for line in outcome.printed] - ppm)
    assert errors[:19].mean() > 12
    assert errors[-100:].mean() < 3


def test_a_users_own_hardware_tests_pass():
    shutil.copytree(EXAMPLES / "hardware_test", "mine")
    command = [sys.executable, "-m", "pytest", "mine", "--microdelta-port", "sim"]
    done = subprocess.run(command, capture_output=True, text=True, timeout=120)
    assert "3 passed" in done.stdout, done.stdout
    with microdelta.connect("sim") as board:
        assert board.pull("motor").steps == 0


def test_a_machine_is_learned_in_place_and_then_watched():
    """By the commands at the top of the example, with shorter windows."""
    source = (EXAMPLES / "monitor" / "main.py").read_text().replace("\\\\\n", "")
    new, deploy = map(shlex.split, re.findall(r"^ +microdelta (.*)", source, re.MULTILINE))
    command_json(*new, "--window", 16)
    command_json(*deploy, "--port", "sim")

    def windows(count, **options):
        return vibration(16 * count, count, **options).tolist()

    learning = windows(150, speed=0.1) + windows(160, speed=0.3)
    readings = learning + windows(5, wobble=3000) + windows(20, speed=0.1)
    outcome = run("monitor", feed={"read": readings}, pins={15: 1}, restore=False)
    assert outcome.printed[0] == "Watching, after 300 windows of normal."
    assert [line[:9] for line in outcome.printed[1:]] == ["Alarm: y ", "Normal."]

    pressed = [0] * 30 + [1] * 12  # read once for each window
    taught = run("monitor", feed={"read": windows(40, wobble=3000)}, pins={15: pressed})
    assert taught.printed == ["Watching, after 330 windows of normal."]
