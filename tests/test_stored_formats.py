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

VERSIONS = sorted(Path(__file__).with_name("fixtures").glob("version*"))


@pytest.fixture(params=VERSIONS, ids=lambda path: path.name)
def stored(request):
    return request.param


def expected(stored):
    return json.loads((stored / "expected.json").read_text())


def check(model, then):
    assert model.predict(then["readings"]).tolist() == then["answers"]
    assert model.steps == then["steps"]
    for call in then.keys() & {"confidence", "familiar", "strangeness"}:
        assert getattr(model, call)(then["readings"]).tolist() == then[call]


@pytest.fixture
def flash(stored, tmp_path):
    """A board with today's runtime, and the stored model that has learned."""
    install_on_sim(tmp_path, "frozen")
    shutil.copytree(stored / "model-classes", tmp_path / "lib" / "udelta" / "model-classes")
    return tmp_path


@pytest.mark.parametrize(
    ("version", "name"),
    [(version, name) for version in VERSIONS for name in expected(version)],
    ids=lambda each: getattr(each, "name", each),
)
def test_a_model_file_answers_as_it_did_and_learns_on(version, name):
    model, then = microdelta.load(version / f"{name}.npz"), expected(version)[name]
    check(model, then)
    check(microdelta.Model.from_bytes(model.to_bytes()), then)
    if model.network.learns:
        model.learn(then["readings"], None if "strangeness" in then else then["answers"])
        assert model.steps == then["steps"] + len(then["readings"])


def test_a_saved_state_loads_with_its_new_label_and_pending_updates(stored, flash):
    then = expected(stored)["pulled"]
    with sim_board(flash) as port:
        run(port, "import udelta; model = udelta.load('classes')")
        assert ask(port, f"[model.predict(x) for x in {then['readings']}]") == then["answers"]
        assert ask(port, "model.steps, model.labels[-1]") == (then["steps"], "new")
        assert ask(port, "model.save(), model.apply(), model.save()") == (False, None, True)


def test_a_saved_state_is_pulled_and_outlasts_a_new_deploy(stored, flash):
    then, model = expected(stored)["pulled"], microdelta.load(stored / "classes.npz")
    with microdelta.connect(f"sim:{flash}") as board:
        check(board.pull("classes"), then)
        pulled = microdelta.load(stored / "pulled.npz")  # version 1 has no pending updates
        assert board.predict(pulled, then["readings"]).tolist() == then["answers"]
        assert board.deploy(model, "classes").steps == then["steps"]
        assert board.predict(model, then["readings"]).tolist() == then["answers"]
