"""The README and the docs say what the program does."""

import re
import shlex
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from skl2onnx import to_onnx
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

import microdelta
from microdelta import data
from microdelta.cli import COMMANDS, main
from microdelta_firmware.board.virtual import sim
from support import plants
from support.repl import run
from support.tables import command, plant_files

ROOT = Path(__file__).parents[1]
PAGES = ["README.md", *(f"docs/{page.name}" for page in sorted(ROOT.glob("docs/*.md")))]


def text(page):
    return (ROOT / page).read_text(encoding="utf-8")


def blocks(page, language):
    return re.findall(rf"```{language}\n(.*?)```", text(page), re.DOTALL)


def commands(page):
    lines = (shlex.split(line, comments=True) for line in "".join(blocks(page, "sh")).splitlines())
    return [words[1:] for words in lines if words[:1] == ["microdelta"]]


def plant_network(path):
    rows = data.select(data.read("plant.csv"))
    fitted = make_pipeline(StandardScaler(), LogisticRegression()).fit(rows.x, rows.answers)
    Path(path).write_bytes(to_onnx(fitted, rows.x).SerializeToString())


@pytest.fixture
def plant(tmp_path, monkeypatch):
    plant_files(tmp_path)
    monkeypatch.chdir(tmp_path)


# The streams page needs a board that prints readings: see test_stream_examples.py.
@pytest.mark.parametrize("page", [p for p in PAGES if commands(p) and p != "docs/streams.md"])
def test_each_command_runs(plant, page):
    if "gas.npz" in text(page):
        shutil.copy("plant.csv", "gas.csv")
        assert command("train", "gas.csv", "-o", "gas.npz", "--epochs", 20).exit_code == 0
    if "net.onnx" in text(page):
        plant_network("net.onnx")
    if page == "docs/calibration.md":
        Path("thermistor.csv").write_text("adc,celsius\n9000,73.1\n21000,43\n40000,15.2\n")
        rows = np.column_stack(plants.plant(100))
        np.savetxt("motor.csv", rows, delimiter=",", header="volts,speed", comments="")
    for words in commands(page):
        result = command(*words)
        assert result.exit_code == 0, (words, result.stderr)
    if page in ("README.md", "docs/your-data.md"):
        with sim.sim_board(sim.flash_folder("sim")) as port:
            assert run(port, *blocks(page, "python")).startswith("dry")


def test_the_python_example(plant, capsys):
    exec(*blocks("docs/reference.md", "python"), {})
    assert "'accuracy': 1.0" in capsys.readouterr().out


def test_the_plugins_example():
    names = {}
    exec(blocks("docs/hardware-tests.md", "python")[0], names)
    with microdelta.connect("sim") as board:
        names["test_the_model_on_the_board"](board)
        assert not board.status().models


@pytest.mark.parametrize("name", COMMANDS)
def test_the_reference_has_every_command_and_option(name):
    flags = [p.opts[0] for p in main.get_command(None, name).params if p.opts[0][0] == "-"]
    assert [word for word in (f"| `{name}", *flags) if word not in text("docs/reference.md")] == []


@pytest.mark.parametrize("page", PAGES)
def test_links_benchmarks_and_make_targets_exist(page):
    links = [(ROOT / page).parent / to for to in re.findall(r"\]\((?!http)([^#)]+)", text(page))]
    scripts = [ROOT / f"benchmarks/{n}.py" for n in re.findall(r"-m benchmarks\.(\w+)", text(page))]
    assert [path for path in (*links, *scripts) if not path.exists()] == []
    targets = re.findall(r"(?m)(?:^|`)make ([\w-]+)", text(page))
    assert [target for target in targets if f"\n{target}:" not in text("Makefile")] == []


def test_every_benchmark_imports():
    names = ", ".join(f"benchmarks.{path.stem}" for path in ROOT.glob("benchmarks/*.py"))
    subprocess.run([sys.executable, "-c", f"import {names}"], cwd=ROOT, check=True, timeout=120)
