"""The walk-through and the reference say what the program does."""

import re
import shlex
from pathlib import Path

import pytest

from microdelta.cli import COMMANDS, main
from microdelta_firmware.virtual import sim
from support.repl import run
from support.tables import command, plant_files

DOCS = Path(__file__).parents[2] / "docs"


def blocks(page, language):
    text = (DOCS / page).read_text(encoding="utf-8")
    return re.findall(rf"```{language}\n(.*?)```", text, re.DOTALL)


@pytest.fixture
def plant(tmp_path, monkeypatch):
    plant_files(tmp_path)
    monkeypatch.chdir(tmp_path)


def test_the_walk_through_ends_with_a_board_that_predicts(plant):
    for line in "".join(blocks("your-data.md", "sh")).splitlines():
        result = command(*shlex.split(line)[1:])
        assert result.exit_code == 0, result.stderr
    with sim.sim_board(sim.flash_folder("sim")) as port:
        assert run(port, *blocks("your-data.md", "python")).startswith("dry 0.")


def test_the_python_example(plant, capsys):
    exec(*blocks("reference.md", "python"), {})
    assert "'accuracy': 1.0" in capsys.readouterr().out


@pytest.mark.parametrize("name", COMMANDS)
def test_the_reference_has_every_command_and_option(name):
    text = (DOCS / "reference.md").read_text(encoding="utf-8")
    flags = [p.opts[0] for p in main.get_command(None, name).params if p.opts[0][0] == "-"]
    assert [word for word in (f"| `{name}", *flags) if word not in text] == []
