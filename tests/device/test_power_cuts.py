"""The power is cut at every write of a save, on MicroPython's own littlefs and FAT."""

import pytest

from support.installed import X, install_on_sim, survey_power_cuts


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
