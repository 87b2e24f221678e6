"""A board that release 0.1 set up keeps every model, with its learning, through an upgrade.

fixtures/version1/board is its whole udelta folder, and board.json what it answered then.
"""

import json
import shutil
from pathlib import Path

import pytest

import microdelta
from microdelta_firmware.board.link import port as ports
from microdelta_firmware.board.virtual.sim import sim_board
from support.boards import power_on
from support.boards_in_use import contents
from support.installed import ask, board_mpy, copy_to_board, install, install_on_sim, small_bundle
from support.repl import run
from udelta.link_frames import MARK, START, decode

STORED = Path(__file__).with_name("fixtures") / "version1"
THEN = json.loads((STORED / "board.json").read_text())
ANSWERS = {name: (then["steps"], then["answers"]) for name, then in THEN.items()}

SURVEY = f"""
import udelta
readings = { {name: then["readings"] for name, then in THEN.items()} }
def answers(name):
    model = udelta.load(name)
    return model.steps, [model.predict(reading) for reading in readings[name]]
"""


@pytest.fixture
def flash(tmp_path):
    shutil.copytree(STORED / "board", tmp_path / "flash/lib/udelta")
    return tmp_path / "flash"


def survey(flash):
    with sim_board(flash) as port:
        assert run(port, SURVEY) == ""
        return ask(port, "{name: answers(name) for name in readings}")


def test_the_old_kernels_do_all_they_did_under_the_new_runtime(flash):
    install_on_sim(flash, "words")
    with sim_board(flash) as port:
        run(port, SURVEY)
        assert ask(port, "udelta.version") > "runtime-000100-g"
        for name, wanted in (("classes", "air"), ("pair", [1, 2])):
            run(
                port,
                f"m = udelta.load({name!r}, rate=0.2); rows = readings[{name!r}]; y = {wanted!r}\n"
                "m.learn(rows[0], y); m.accumulate(rows[1], y); m.apply()\n"
                "m.rate = None; m.learn(rows[2], y)",
            )
            found = ask(port, "[[m.predict(x), m.confidence] for x in rows]")
            assert found == THEN[name]["after_plain_rules"]


def test_old_machine_code_and_its_fallback_run_on_32_bits():
    with power_on("m0") as port:
        install(port, small_bundle("frozen", board_mpy(port)))
        copy_to_board(port, STORED / "pico", "/lib/udelta")
        copy_to_board(port, STORED / "board/model-classes", "/lib/udelta/model-classes")
        run(port, SURVEY)
        assert ask(port, "answers('frozen'), answers('classes')") == (
            ANSWERS["frozen"],
            ANSWERS["classes"],
        )
        run(port, "m = udelta.load('hops'); stream = sum(readings['hops'], [])")
        pushed = ask(port, "[a for a in map(m.push, stream) if a is not None]")
        host = microdelta.load(STORED / "hops.npz").predict(THEN["hops"]["readings"])
        assert [pushed[0], pushed[-1]] == pytest.approx(host.tolist(), rel=1e-6)
        assert ask(port, "m.backend") == "native"


def test_each_command_works_before_and_after_a_deploy(flash):
    models = {name: microdelta.load(STORED / f"{name}.npz") for name in THEN}
    notes = []
    with microdelta.connect(f"sim:{flash}", notify=notes.append) as board:
        for upgraded in (None, "frozen", "classes"):
            if upgraded:
                assert board.deploy(models[upgraded], upgraded).steps == THEN[upgraded]["steps"]
            assert {m.name: m.steps for m in board.status().models} == {
                name: then["steps"] for name, then in THEN.items()
            }
            for name in ("classes", "hops") if upgraded else THEN:
                readings, answers = THEN[name]["readings"], THEN[name]["answers"]
                assert board.pull(name).predict(readings).tolist() == answers
                assert board.predict(models[name], readings).tolist() == answers
                assert board.verify(models[name], readings).mismatches == 0
        assert any("only its predictions" in note for note in notes)
        board.learn(models["pair"], [[1, 2, 3]], [[1, 2]])
        before = board.pull("pair")
        assert board.deploy(models["pair"], "pair").steps == THEN["pair"]["steps"] + 1
        assert board.pull("pair").to_bytes() == before.to_bytes()
        assert board.verify(models["pair"], THEN["pair"]["readings"]).learning_steps


def test_a_deploy_that_is_cut_short_loses_nothing(flash, tmp_path, monkeypatch):
    """The flash is copied before each command, and each copy whose files in use differ is run."""
    states, write = [], ports.Line.write

    def look_and_write(line, data):
        if data[:1] != MARK or decode(data[2:3], data[3 : 3 + data[1]])[0] == START:
            now = {
                n: d for n, d in contents(flash).items() if "/tmp/" not in n and n[-4:] != "part"
            }
            if now not in states[-1:]:
                states.append(now)
        write(line, data)

    with monkeypatch.context() as patch:
        patch.setattr(ports.Line, "write", look_and_write)
        with microdelta.connect(f"sim:{flash}", notify=lambda note: None) as board:
            board.deploy(microdelta.load(STORED / "classes.npz"), "classes")
    assert len(states) > 12
    for number, state in enumerate(states):
        copy = tmp_path / f"cut{number}"
        for name, data in state.items():
            (copy / name).parent.mkdir(parents=True, exist_ok=True)
            (copy / name).write_bytes(data)
        assert survey(copy) == ANSWERS
