"""Deploying, replacing and removing models: nothing breaks and nothing learned is lost."""

import re
import shutil
from dataclasses import replace

import numpy as np
import pytest

import microdelta
from microdelta import MicrodeltaError, backups
from microdelta.export import bundle_for, write_package
from microdelta_firmware.board.link import port as ports
from microdelta_firmware.board.virtual.sim import sim_board
from microdelta_firmware.compiler.targets import TARGETS
from support.boards import power_on
from support.boards_in_use import after_learning, contents
from support.installed import X, Y, ask, small_model
from support.proxy import Proxy
from support.repl import run
from udelta.link_frames import MARK, START, decode


def teach(board, rows=9):
    board.learn(small_model("words"), X[:rows], Y["words"][:rows])
    return after_learning(rows)


def test_the_same_model_keeps_its_learning_on_any_backend(board, flash):
    learned, before = teach(board), contents(flash)
    again = board.deploy(small_model("words"), "m")
    assert (again.sent_bytes, again.steps, again.backup) == (0, 9, None)
    assert contents(flash) == before
    board.close()
    with microdelta.connect(f"sim:{flash}", backend="bytecode") as slow:
        assert slow.deploy(small_model("words"), "m").backend == "bytecode"
        assert slow.pull("m").to_bytes() == learned.to_bytes()


def test_only_a_damaged_file_is_sent_again(board, flash):
    for path in (*flash.rglob("start_*"), *flash.rglob("learner.mpy")):
        whole = path.read_bytes()
        path.write_bytes(whole[:-1] + bytes([whole[-1] ^ 1]))
        assert len(whole) <= board.deploy(small_model("words"), "m").sent_bytes < len(whole) + 600
        assert path.read_bytes() == whole


def test_a_damaged_link_is_installed_again(flash):
    link = next(flash.rglob("link_*"))
    whole = link.read_bytes()
    link.write_bytes(whole.replace(b"describe", b"descrybe"))  # which would still import
    with microdelta.connect(f"sim:{flash}") as board:
        assert board.status().models[0].steps == 0
    assert link.read_bytes() == whole


def test_a_damaged_model_is_told_from_a_missing_one(board, flash):
    teach(board)
    next(flash.rglob("image_*")).write_bytes(b"")
    assert board.status().models[0].problem.startswith("The file /lib/udelta/model-m/image_")
    next(flash.rglob("deployed.*")).write_bytes(b"")
    with pytest.raises(MicrodeltaError, match="which keeps what it has learned"):
        board.pull("m")
    with pytest.raises(MicrodeltaError, match="name as a string"):
        board.pull(small_model("words"))


def test_another_release_is_replaced_and_the_users_files_stay(flash):
    package = flash / "lib" / "udelta"
    ours = {*contents(flash), "lib/udelta/model-m/deployed.1"} - {"lib/udelta/model-m/deployed.0"}
    next(package.glob("runtime-*")).rename(package / "runtime-999")
    next(package.glob("link_*")).rename(package / "link_00000000.mpy")
    theirs = {"boot.py": b"import udelta", "lib/part": b"1", "lib/udelta/partner.txt": b"2"}
    for name, data in theirs.items():
        (flash / name).write_bytes(data)
    with microdelta.connect(f"sim:{flash}") as board:
        board.deploy(small_model("words"), "m")
    assert {name: data for name, data in contents(flash).items() if name not in ours} == theirs
    assert ours < contents(flash).keys()


def test_after_an_upgrade_that_refuses_the_kernel_deploy_restores_speed(tmp_path, notes):
    model = small_model("words")
    write_package(bundle_for(model, "m", TARGETS["viper-xtensawin"]), tmp_path / "lib")
    with microdelta.connect(f"sim:{tmp_path}", notify=notes.append) as board:
        learned = teach(board)
        assert board.status().models[0].backend == "bytecode"
        assert len(notes) == 1 and "get its speed back" in notes[0]
        assert board.deploy(model, "m").backend == "native"
        assert board.pull("m").to_bytes() == learned.to_bytes()


def test_replace_reset_and_remove_each_make_a_backup_of_their_own(board, notes):
    paths = []
    for rows, act in (
        (3, lambda: board.reset("m")),
        (4, lambda: board.deploy(after_learning(1), "m").backup),
    ):
        learned = teach(board, rows)
        paths.append(act())
        assert microdelta.load(paths[-1]).to_bytes() == learned.to_bytes()
        assert str(paths[-1]) in notes[-1]
    board.learn(after_learning(1), X[1:5], Y["words"][1:5])
    paths.append(board.remove("m"))
    assert [microdelta.load(path).steps for path in paths] == [3, 4, 5]
    assert board.status().models == []


def test_nothing_is_deleted_if_the_backup_cannot_be_written(board, flash, monkeypatch):
    teach(board)
    before = contents(flash)
    monkeypatch.setenv(backups.FOLDER_VARIABLE, str(next(flash.rglob("start_*")) / "folder"))
    for act in (board.reset, board.remove, lambda name: board.deploy(small_model("frozen"), name)):
        with pytest.raises(MicrodeltaError, match="Cannot back up"):
            act("m")
    assert contents(flash) == before


def test_learning_is_kept_even_if_the_rest_is_damaged(board, flash):
    teach(board)
    saved = next(flash.rglob("saved-*"))
    state = saved.read_bytes()
    next(flash.rglob("file_*")).write_bytes(b"")
    with pytest.raises(MicrodeltaError, match="damaged"):
        board.pull("m")
    with pytest.raises(MicrodeltaError, match="cannot be backed up"):
        board.remove("m")
    assert saved.read_bytes() == state
    assert board.deploy(small_model("words"), "m").steps == 9
    next(flash.rglob("file_*")).write_bytes(b"")
    assert board.remove("m", force=True) is None and not saved.exists()


def test_a_model_that_does_not_load_is_taken_back(flash):
    (flash / "boot.py").write_text(
        "import udelta\nload = udelta.load\n"
        "def picky(name):\n"
        "    model = load(name)\n"
        "    if model.labels[0] == 'a': raise MemoryError\n"
        "    return model\n"
        "udelta.load = picky"
    )
    before = contents(flash)
    with microdelta.connect(f"sim:{flash}") as board:
        with pytest.raises(MicrodeltaError, match="out of RAM"):
            board.deploy(small_model("frozen"), "m")
        assert contents(flash) == before
        assert board.verify(small_model("words"), X[:5]).mismatches == 0


def sized(hidden, **options):
    x = np.random.default_rng(0).normal(size=(40, 60))
    return microdelta.train(x, x[:, 0] > 0, hidden=hidden, epochs=1, **options)


def suggestion(refusal):
    return tuple(map(int, re.search(r"--hidden ([\d,]*\d)", str(refusal.value))[1].split(",")))


def test_too_little_ram_is_refused_with_a_size_that_fits(tmp_path):
    with sim_board(tmp_path, heap_bytes=160_000) as port, microdelta.connect(port) as board:
        with pytest.raises(MicrodeltaError, match=r"needs [\d,]+ bytes of RAM.* has [\d,]+") as no:
            board.deploy(sized((900,)))
        assert not list(tmp_path.iterdir())
        assert suggestion(no)[0] > 100
        assert board.deploy(sized(suggestion(no))).backend == "native"


def test_a_model_that_takes_most_of_the_heap_deploys_and_loads_again(tmp_path):
    model = sized((1000,), learn="none")
    with sim_board(tmp_path, heap_bytes=150_000) as port, microdelta.connect(port) as board:
        board.deploy(model)
        assert board.verify(model, np.zeros((1, 60))).mismatches == 0


def test_ram_that_is_free_only_in_small_pieces_is_refused(tmp_path):
    (tmp_path / "boot.py").write_text("kept = [bytearray(9000) for _ in range(56)][::4]")
    with (
        sim_board(tmp_path, heap_bytes=540_000) as port,
        microdelta.connect(port) as board,
        pytest.raises(MicrodeltaError, match="RAM in one piece"),
    ):
        board.deploy(sized((340,)))


def test_a_model_must_fit_beside_the_main_py_that_loads_it(flash):
    (flash / "main.py").write_text(
        "import udelta\nlog = bytearray(200_000)\nmodel = udelta.load('m')\nprint('up')"
    )
    with sim_board(flash, heap_bytes=300_000) as port:
        assert run(port, "execfile('main.py')", soft_reset=True) == "up\n"
        with (
            microdelta.connect(port, stop=True) as board,
            pytest.raises(MicrodeltaError, match=r"main\.py"),
        ):
            board.deploy(sized((500,)), "m", force=True)


def test_too_little_flash_is_refused_with_a_size_that_fits():
    with power_on("m3") as port:
        run(port, "with open('log', 'wb') as f:\n for _ in range(68): f.write(bytes(4000))")
        with microdelta.connect(port, stop=True) as board:
            with pytest.raises(MicrodeltaError, match=r"needs [\d,]+ bytes of flash") as no:
                board.deploy(sized((300,)))
            assert board.status().free_flash_bytes < 250_000
        assert ask(port, "__import__('os').listdir()") == ["log"]
        assert 8 < suggestion(no)[0] < 300


def test_cut_at_any_point_the_board_has_the_old_model_or_the_new(flash, tmp_path, monkeypatch):
    """The flash is copied before each command that the host sends, and each copy is started."""
    with microdelta.connect(f"sim:{flash}") as board:
        old, new = teach(board), small_model("digits")
    runtime = next(flash.rglob("runtime-*"))
    runtime.rename(runtime.with_name("runtime-000"))
    next(flash.rglob("link_*")).unlink()
    states, write = [], ports.Line.write

    def look_and_write(line, data):
        # Between two calls, or at the REPL, the board is still.
        still = data[:1] != MARK or decode(data[2:3], data[3 : 3 + data[1]])[0] == START
        if still and (now := contents(flash)) not in states[-1:]:
            states.append(now)
        write(line, data)

    monkeypatch.setattr(ports.Line, "write", look_and_write)
    with microdelta.connect(f"sim:{flash}", notify=lambda note: None) as board:
        board.deploy(new, "m")
    monkeypatch.setattr(ports.Line, "write", write)

    outcomes = []
    for number, state in enumerate(states):
        copy = tmp_path / f"cut{number}"
        for name, data in state.items():
            (copy / name).parent.mkdir(parents=True, exist_ok=True)
            (copy / name).write_bytes(data)
        with sim_board(copy) as port:
            run(port, "import udelta; m = udelta.load('m')")
            outcomes.append(ask(port, f"m.steps, [m.predict(x) for x in {X[:9].tolist()}]"))
    before, after = ((model.steps, list(model.predict(X[:9]))) for model in (old, new))
    switch = outcomes.index(after)
    assert switch > 30 and outcomes == [before] * switch + [after] * (len(states) - switch)


@pytest.mark.parametrize("sent", [3000, 14_000, 30_000])
def test_a_first_deploy_that_lost_power_is_finished_by_the_next(tmp_path, flash, sent):
    def pull_the_plug():
        shutil.copytree(tmp_path / "live", tmp_path / "cut")

    with (
        sim_board(tmp_path / "live") as port,
        Proxy(port) as line,
        microdelta.connect(line.port) as board,
    ):
        line.after(sent, pull_the_plug)
        board.deploy(small_model("words"), "m")
    assert contents(tmp_path / "cut") != contents(flash)
    with microdelta.connect(f"sim:{tmp_path / 'cut'}") as board:
        board.deploy(small_model("words"), "m")
    assert contents(tmp_path / "cut") == contents(flash)


def test_hostile_names_and_labels_go_to_the_board_and_back(board, flash):
    labels = ('it\'s "x"\\', "=1+1\n[red]<b>\x03\x04", "温度 🙂")
    model = replace(small_model("words"), labels=labels)
    names = ["../../main", "a'b\"\n\x04", "модель 🙂", "M", "x" * 255]
    for name in names:
        board.deploy(model, name)
        board.learn(model, X[:2], [labels[1], "');import os#/\\\0ü"], name=name)
        assert board.pull(name).labels == (*labels, "');import os#/\\\0ü")
    assert set(board.predict(model, X, name="M")) >= set(labels)
    assert sorted(each.name for each in board.status().models) == sorted([*names, "m"])
    assert board.remove(names[0]).parent == backups.backup_folder()
    assert all(name.startswith("lib/udelta/") for name in contents(flash))
