"""Saving, loading and resetting on the virtual board, whose flash the tests can reach into."""

import pytest

from microdelta.export import bundle_for, write_package
from microdelta_firmware.board.records import read_saved, saved_files
from microdelta_firmware.board.stock import board_target
from microdelta_firmware.compiler.targets import choose_target
from support.installed import X, ask, board_mpy, install_on_sim, refusal, small_bundle, small_model
from support.repl import run

ROW = X[0].tolist()
SNAPSHOT = "bytes(m._state), m.labels, bytes(m._learned.gathered or b'')"


@pytest.fixture
def port(sim_port, tmp_path):
    install_on_sim(tmp_path / "flash", "words")
    assert restart(sim_port) == ""
    return sim_port


@pytest.fixture
def folder(tmp_path):
    return tmp_path / "flash/lib/udelta/model-words"


def restart(port, options=""):
    """What loading prints."""
    code = f"import udelta; ROW = {ROW}; m = udelta.load('words', {options})"
    return run(port, code, soft_reset=True)


def saved(folder):
    return {path.name: path.read_bytes() for path in sorted(folder.glob("saved-*"))}


def test_a_restart_continues_exactly(port, folder):
    label = 'a "new"\n\\ läbel 🌧'
    run(port, f"m.learn(ROW, {label!r}); m.accumulate(ROW, 'air')")
    before = ask(port, SNAPSHOT)
    assert ask(port, "m.save()") is True
    go_on = "m.accumulate(ROW, 'ethanol'); m.apply(); m.learn(ROW, 'air')"
    run(port, go_on)
    after = ask(port, SNAPSHOT)
    assert restart(port) == ""
    assert ask(port, SNAPSHOT) == before
    run(port, go_on)
    assert ask(port, SNAPSHOT) == after
    pulled = read_saved(small_bundle("words", board_mpy(port)).record, saved(folder))
    assert (pulled.state, list(pulled.labels), pulled.pending) == before
    assert pulled.labels[-1] == label and any(pulled.pending)


def test_nothing_new_writes_nothing(port, folder):
    assert ask(port, "m.predict(ROW), m.apply(), m.save()")[2] is False
    assert not saved(folder)
    run(port, "m.learn(ROW, 'air'); m.save()")
    once = saved(folder)
    assert ask(port, "m.save()") is False
    restart(port)
    assert ask(port, "m.save()") is False
    assert saved(folder) == once and len(once) == 1


def test_a_damaged_state_falls_back_and_says_so(port, folder):
    run(port, "for _ in range(3): m.learn(ROW, 'air'); m.save()")
    newest, older = (folder / name for name in saved(folder))
    content = bytearray(newest.read_bytes())
    content[len(content) // 2] ^= 1
    newest.write_bytes(content)
    assert "damaged or incomplete; using the last good one" in restart(port)
    assert ask(port, "m.steps") == 2
    older.write_bytes(older.read_bytes()[:-1])
    assert "using what was deployed" in restart(port)
    assert ask(port, "m.steps") == 0


def test_a_state_is_never_loaded_into_another_model(port, folder):
    run(port, "m.learn(ROW, 'air'); m.save()")
    (content,) = saved(folder).values()
    other = small_model("words")
    other.learn([ROW], ["ethanol"])
    bundle = bundle_for(other, "words", choose_target(board_mpy(port), "bytecode"))
    write_package(bundle, folder.parents[1])
    assert restart(port) == ""
    assert ask(port, "bytes(m._state)") == other.state
    (folder / saved_files(bundle.record)[0]).write_bytes(content)
    assert "using what was deployed" in restart(port)
    assert ask(port, "bytes(m._state)") == other.state


def test_reset_forgets_in_ram_and_in_flash(port, folder):
    deployed = ask(port, SNAPSHOT + ", m.predict(ROW), m.confidence")
    run(port, "for y in ('tea', 'TEA', 'tea'): m.learn(ROW, y); m.accumulate(ROW, y); m.save()")
    run(port, "m.reset()")
    assert ask(port, SNAPSHOT + ", m.predict(ROW), m.confidence") == deployed
    assert ask(port, "m.save()") is False and not saved(folder)
    run(port, "m.learn(ROW, 'coffee'); m.learn(ROW, 'TEA')")
    assert ask(port, "m.labels[3:]") == ["coffee", "TEA"]


def test_autosave_waits_and_then_catches_up(port, folder):
    restart(port, "autosave_s=3600")
    run(port, "for _ in range(20): m.learn(ROW, 'air')")
    assert not saved(folder)
    restart(port, "autosave_s=0.05")
    run(port, "import time; time.sleep(0.06); m.learn(ROW, 'air')")
    assert len(saved(folder)) == 1
    run(port, "m.learn(ROW, 'air'); time.sleep(0.06); m.predict(ROW)")
    restart(port)
    assert ask(port, "m.steps") == 2


def test_a_failed_save_loses_nothing_and_autosave_goes_on(port, folder):
    restart(port, "autosave_s=0.001")
    folder.rename(folder.with_name("away"))
    assert "autosave failed" in run(port, "import time; time.sleep(0.01); m.learn(ROW, 'air')")
    assert refusal(port, "m.save()").startswith("OSError")
    folder.with_name("away").rename(folder)
    assert ask(port, "m.save()") is True
    restart(port)
    assert ask(port, "m.steps") == 1


def test_refused_machine_code_falls_back_with_all_that_was_learned(port, folder):
    run(port, "m.learn(ROW, 'tea'); m.save(); m.learn(ROW, 'air')")
    expected = ask(port, SNAPSHOT + ", m.predict(ROW)")
    # This firmware refuses a Pico's code just as an upgraded Pico would refuse older code.
    pico = bundle_for(small_model("words"), "words", board_target("pico"))
    write_package(pico, folder.parents[1])
    (line,) = restart(port).splitlines()
    assert "microdelta deploy" in line
    run(port, "m.learn(ROW, 'air')")
    assert ask(port, SNAPSHOT + ", m.predict(ROW), m.backend") == (*expected, "bytecode")


@pytest.mark.parametrize("roles", [("start",), ("image",), ("kernel", "fallback")])
def test_a_damaged_file_is_never_used(port, folder, roles):
    paths = [path for role in roles for path in folder.glob(f"{role}_*")]
    assert paths
    for path in paths:
        path.write_bytes(path.read_bytes()[:-4] + b"\x55" * 4)
    run(port, "import udelta", soft_reset=True)
    assert "missing or damaged. Deploy the model again" in refusal(port, "udelta.load('words')")
