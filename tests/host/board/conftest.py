import pytest

import microdelta
from microdelta_firmware.board.virtual import sim_binary
from support.boards_in_use import preload


@pytest.fixture(autouse=True)
def needs_the_virtual_board():
    if not sim_binary.available():
        pytest.skip("There is no virtual board on this system.")


@pytest.fixture
def notes():
    return []


@pytest.fixture
def flash(tmp_path):
    """The flash of a virtual board that holds small_model("words") as "m"."""
    return preload(tmp_path / "flash")


@pytest.fixture
def board(flash, notes):
    with microdelta.connect(f"sim:{flash}", notify=notes.append) as connected:
        yield connected
