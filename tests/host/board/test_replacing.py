"""Replacing, pulling and removing a model: no program is broken unasked, and no learning lost."""

import shutil
from dataclasses import replace

import pytest
from click.testing import CliRunner

import microdelta
from microdelta import MicrodeltaError, backups
from microdelta.cli import main
from microdelta.export import bundle_for, write_package
from microdelta_firmware.board.link.flash import Flash
from microdelta_firmware.board.virtual.sim import sim_board
from microdelta_firmware.compiler.targets import TARGETS
from support.boards_in_use import after_learning, contents
from support.installed import X, Y, ask, small_model
from support.repl import run


def command(*arguments):
    done = CliRunner().invoke(main, list(map(str, arguments)))
    return done.exit_code, done.output + str(done.exception or "")


def test_other_inputs_or_another_task_need_force(board, flash):
    words, before = small_model("words"), contents(flash)
    for model, told in (
        (replace(words, inputs=words.inputs[::-1]), "in another order"),
        (replace(words, inputs=("a", *words.inputs[1:])), "has the inputs a, column2"),
        (small_model("level"), "predicts quantities, and the old one classes"),
        (replace(words, labels=tuple(map(str.upper, words.labels))), "answers 'AIR' where"),
    ):
        with pytest.raises(MicrodeltaError, match=f"{told}.*--force"):
            board.deploy(model, "m")
    assert contents(flash) == before
    board.deploy(small_model("level"), "m", force=True)
    assert board.pull("m").labels is None


def test_deploy_says_whose_learning_the_board_has(board, flash, tmp_path):
    board.learn(small_model("words"), X[:9], Y["words"][:9])
    board.close()
    for model, told in (
        (small_model("words"), "It keeps the 9 steps"),
        (after_learning(30), "replaces what the board had learned. It starts from the 30 steps"),
    ):
        model.save(tmp_path / "m.npz")
        status, output = command("deploy", tmp_path / "m.npz", "--port", f"sim:{flash}")
        assert status == 0 and told in " ".join(output.split())
    status, output = command("status", "--port", f"sim:{flash}", "--port", "sim:other")
    assert status == 2 and "one board" in output


def test_accumulated_updates_are_pulled_backed_up_and_deployed(flash):
    gather = f"import udelta; m = udelta.load('m'); m.accumulate({X[0].tolist()}, 'air'); m.save()"
    with sim_board(flash) as port:
        run(port, f"{gather}; m.apply()")
        applied = ask(port, "bytes(m._state)")
    (flash / "main.py").write_text("")
    with microdelta.connect(f"sim:{flash}") as board:
        pulled = board.pull("m")
        backup = microdelta.load(board.remove("m"))
        assert backup.pending and backup.to_bytes() == pulled.to_bytes()
        board.deploy(backup, "m")
    with sim_board(flash) as port:
        for start in ("m = udelta.load('m')", "m.reset()"):
            run(port, f"import udelta; {start}; m.apply()")
            assert ask(port, "bytes(m._state)") == applied


def test_learning_that_a_copy_by_hand_has_covered_is_backed_up_as_its_own_model(
    board, flash, tmp_path
):
    board.learn(small_model("words"), X[:9], Y["words"][:9])
    write_package(bundle_for(small_model("digits"), "m", TARGETS["bytecode"]), tmp_path / "export")
    shutil.copytree(tmp_path / "export", flash / "lib", dirs_exist_ok=True)
    assert microdelta.load(board.remove("m")).to_bytes() == after_learning(9).to_bytes()


def test_a_remove_that_is_cut_leaves_a_model_or_none(board, flash, tmp_path, monkeypatch):
    for rows in (slice(0, 4), slice(4, 9)):
        board.learn(small_model("words"), X[rows], Y["words"][rows])
    cuts, remove = [], Flash.remove

    def remove_and_copy(self, folder, names):
        for name in names:
            remove(self, folder, [name])
            cuts.append(shutil.copytree(flash, tmp_path / f"cut{len(cuts)}"))

    with monkeypatch.context() as patch:
        patch.setattr(Flash, "remove", remove_and_copy)
        board.remove("m")
    found = []
    for cut in cuts[:4]:
        with microdelta.connect(f"sim:{cut}") as other:
            try:
                found.append(other.pull("m").steps)
            except MicrodeltaError as error:
                found.append(str(error)[:22])
    assert found == [9, 0, "The board has no model", "The board has no model"]


def test_an_output_that_has_learned_is_copied_first(flash, tmp_path):
    output = tmp_path / "adapted.npz"
    after_learning(7).save(output)
    for _ in range(2):
        assert command("pull", "m", "-o", output, "--port", f"sim:{flash}")[0] == 0
    (copy,) = backups.backup_folder().glob("adapted-*")
    assert (microdelta.load(copy).steps, microdelta.load(output).steps) == (7, 0)
