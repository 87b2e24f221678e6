"""The board commands and the pytest plugin, as a user runs them."""

import subprocess
import sys

import pytest

import microdelta
from support.installed import X, Y, small_model
from support.tables import command, command_json

SIM = ("--port", "sim")


@pytest.fixture
def files(tmp_path):
    model = small_model("words")
    model.save(tmp_path / "gas.npz")
    rows = [(*model.inputs, *model.targets), *zip(*X.T, Y["words"], strict=True)]
    text = "\n".join(",".join(map(str, row)) for row in rows)
    (tmp_path / "rows.csv").write_text(text, encoding="utf-8")
    return tmp_path / "gas.npz", tmp_path / "rows.csv"


def test_the_whole_job(files, tmp_path):
    assert command_json("status", *SIM)["models"] == []
    assert "Run `microdelta deploy`" in command("verify", *files, *SIM).stderr
    assert "Deployed gas on the native backend" in command("deploy", files[0], *SIM).stdout
    found = command_json("verify", *files, *SIM)
    assert (found["rows"], found["mismatches"], found["backend"]) == (240, 0, "native")
    assert command("predict", *files, *SIM).stdout == command("predict", *files).stdout

    on_host = command_json("learn", *files, "--every", 2, "-o", tmp_path / "host.npz")
    assert command_json("learn", *files, "--every", 2, *SIM) == on_host
    assert command_json("pull", "gas", "-o", tmp_path / "pulled.npz", *SIM)["steps"] == 120
    assert (tmp_path / "pulled.npz").read_bytes() == (tmp_path / "host.npz").read_bytes()
    assert command("status", *SIM).stdout.split()[-1] == "120"
    assert command_json("bench", files[0], *SIM)["ram_bytes"] > 5000

    assert microdelta.load(command_json("reset", "gas", *SIM)["backup"]).steps == 120
    assert command_json("remove", "gas", *SIM)["backup"] is None
    assert "has no model 'gas'" in command("remove", "gas", *SIM).stderr


def test_a_mismatch_is_an_error_beside_the_json(files, flash, monkeypatch):
    monkeypatch.setattr(microdelta.Model, "confidence", lambda self, x: 0 * x[:, 0])
    result = command("verify", *files, "--name", "m", "--port", f"sim:{flash}", "--json")
    assert result.exit_code == 1 and '"mismatches": 240' in result.stdout


def test_bench_for_a_kind_of_board_needs_none(files):
    assert command_json("bench", files[0], "--board", "pico")["predict_cost"] > 0
    assert "instructions" in command("bench", files[0], "--board", "esp32").stdout
    assert command("bench", files[0], "--board", "pico", *SIM).exit_code == 2


def test_the_plugin_is_light_and_uses_the_port_given(flash, tmp_path):
    (tmp_path / "test_mine.py").write_text(
        "import sys\nimport microdelta.pytest_plugin\n"
        "assert not {'numpy', 'serial'} & set(sys.modules)\n"
        "def test_it(board):\n    assert board.status().models[0].name == 'm'\n"
    )
    arguments = [sys.executable, "-m", "pytest", "-q", f"--microdelta-port=sim:{flash}"]
    done = subprocess.run(arguments, cwd=tmp_path, capture_output=True, text=True, timeout=60)
    assert "1 passed" in done.stdout, done.stdout
