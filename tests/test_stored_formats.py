"""What each format version stored still opens, whole. Never remake or edit these fixtures.

A version's folder has model files, one model's folder from a board, and what they answered then.
"""

import json
import shutil
from pathlib import Path

import pytest

import microdelta
from microdelta_firmware.board.virtual.sim import sim_board
from support.installed import ask, install_on_sim
from support.repl import run

pytestmark = pytest.mark.parametrize(
    "stored", sorted(Path(__file__).with_name("fixtures").glob("version*")), ids=lambda p: p.name
)


def expected(stored, name):
    return json.loads((stored / "expected.json").read_text())[name]


def check(model, then):
    assert model.predict(then["readings"]).tolist() == then["answers"]
    assert model.steps == then["steps"]
    if model.labels:
        assert model.confidence(then["readings"]).tolist() == then["confidence"]


@pytest.fixture
def flash(stored, tmp_path):
    """A board with today's runtime, and the stored model that has learned."""
    install_on_sim(tmp_path, "frozen")
    shutil.copytree(stored / "model-classes", tmp_path / "lib" / "udelta" / "model-classes")
    return tmp_path


@pytest.mark.parametrize("name", ["classes", "quantities", "windows", "pulled"])
def test_a_model_file_answers_as_it_did(stored, name):
    check(microdelta.load(stored / f"{name}.npz"), expected(stored, name))


def test_a_saved_state_loads_with_its_new_label_and_pending_updates(stored, flash):
    then = expected(stored, "pulled")
    with sim_board(flash) as port:
        run(port, "import udelta; model = udelta.load('classes')")
        assert ask(port, f"[model.predict(x) for x in {then['readings']}]") == then["answers"]
        assert ask(port, "model.steps, model.labels[-1]") == (then["steps"], "new")
        assert ask(port, "model.save(), model.apply(), model.save()") == (False, None, True)


def test_a_saved_state_is_pulled_and_outlasts_a_new_deploy(stored, flash):
    then, model = expected(stored, "pulled"), microdelta.load(stored / "classes.npz")
    with microdelta.connect(f"sim:{flash}") as board:
        check(board.pull("classes"), then)
        assert board.deploy(model, "classes").steps == then["steps"]
        assert board.predict(model, then["readings"]).tolist() == then["answers"]
