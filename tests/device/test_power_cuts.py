"""The power is cut at every write of a save, on MicroPython's own littlefs and FAT."""

import pytest

from support.installed import POWER_CUTS, X, ask, install_on_sim, refusal, survey_power_cuts
from support.repl import run


@pytest.mark.parametrize("system", ["littlefs", "littlefs1", "fat"])
def test_a_cut_leaves_the_old_state_or_the_new(sim_port, tmp_path, system):
    install_on_sim(tmp_path / "flash", "words")
    found = survey_power_cuts(sim_port, system, "words", X[0].tolist())
    assert len(found) == 20
    for (action, tear), outcomes in found.items():
        allowed = {"old", "new"}
        if system == "fat" and "erased" in tear:
            allowed |= {"older", "lost"}  # FAT has one copy of its folders and of its table
        assert set(outcomes) <= allowed, (action, tear, outcomes)
        if tear == "whole":
            assert set(outcomes) == {"old", "new"}, action


FILL = """
for size in (4096, 512):
    try:
        for number in range(1000):
            with open("/disk/%d-%d" % (size, number), "wb") as file:
                file.write(bytes(size))
    except OSError:
        pass
"""


@pytest.mark.parametrize("system", ["littlefs", "fat"])
def test_a_full_flash_is_an_error_and_keeps_the_save_before(sim_port, tmp_path, system):
    install_on_sim(tmp_path / "flash", "words")
    learn = f"m.learn({X[0].tolist()}, 'air')"
    run(sim_port, f"{POWER_CUTS}\ndeployed({system!r}, 'words'); m = udelta.load('words')")
    run(sim_port, f"{learn}; m.save(); {learn}{FILL}")
    assert refusal(sim_port, "m.save()").startswith("OSError")
    assert ask(sim_port, "reloaded('words').steps") == 1
    run(sim_port, "for number in range(4): os.remove('/disk/4096-%d' % number)")
    assert ask(sim_port, "m.save(), reloaded('words').steps") == (True, 2)
