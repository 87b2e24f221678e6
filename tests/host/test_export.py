"""`microdelta export`, and copying its folder with stock mpremote."""

import json

import pytest
from click.testing import CliRunner

from microdelta import MicrodeltaError
from microdelta.cli import main
from microdelta_firmware.board.runtime import compiled_runtime
from support.boards import power_on
from support.installed import X, ask, small_model
from support.repl import mpremote, run

ROWS = X[:20].tolist()
NAME = "Gas 'ü' =1"


def predictions(port, name):
    run(port, f"import udelta; m = udelta.load({name!r})", soft_reset=True)
    return ask(port, f"m.backend, [m.predict(row) for row in {ROWS}]")


def test_the_command_gives_a_folder_that_runs_on_its_board(tmp_path):
    model, path = small_model("frozen"), tmp_path / "pulled.npz"
    model.save(path)
    arguments = ["export", str(path), "--board", "pico", "-o", str(tmp_path / "out"), "--json"]
    arguments += ["--name", NAME]
    result = json.loads(CliRunner().invoke(main, arguments).stdout)
    files = [file for file in (tmp_path / "out/udelta").rglob("*") if file.is_file()]
    assert result["flash_bytes"] == sum(file.stat().st_size for file in files)
    with power_on("m0") as port:
        mpremote(port, "mkdir", "lib", "+", "cp", "-r", tmp_path / "out/udelta", ":lib/")
        assert predictions(port, NAME) == ("native", model.predict(ROWS).tolist())


def test_mip_installs_several_models_and_replaces_one(sim_port, tmp_path):
    out = tmp_path / "out"
    for kinds in (("words", "level"), ("frozen", "level")):
        models = dict(zip("ab", map(small_model, kinds), strict=True))
        for name, model in models.items():
            model.export(out, name=name, board="pico", firmware="1.20")
        mpremote(sim_port, "mip", "install", out / "package.json")
        for name, model in models.items():
            assert predictions(sim_port, name) == ("bytecode", model.predict(ROWS).tolist())
    assert len(list(out.glob("udelta/model-a/kernel_*"))) == 1


def test_the_newest_whole_runtime_is_used(sim_port, tmp_path):
    lib = tmp_path / "flash/lib"
    small_model("frozen").export(lib, name="a", board="pico", firmware="1.20")
    for leftover in ("tmp", "runtime-000009-ffffffff"):
        (lib / "udelta" / leftover).mkdir()
    assert predictions(sim_port, "a")[0] == "bytecode"
    assert ask(sim_port, "udelta.version") == compiled_runtime().folder


@pytest.mark.parametrize("mine", ["package.json", "udelta/__init__.py"])
def test_the_users_own_files_are_not_overwritten(tmp_path, mine):
    (tmp_path / "udelta").mkdir()
    (tmp_path / mine).write_text("mine")
    with pytest.raises(MicrodeltaError, match="is not from an export"):
        small_model("frozen").export(tmp_path, name="a", board="pico")
    assert [path.read_text() for path in tmp_path.rglob("*.*")] == ["mine"]


def test_an_unknown_board_writes_nothing(tmp_path):
    with pytest.raises(MicrodeltaError, match="Choose from pico"):
        small_model("frozen").export(tmp_path / "out", name="a", board="uno")
    assert not (tmp_path / "out").exists()
