"""The boards and the outside data that tests can ask for."""

import os
from pathlib import Path

import pytest

from microdelta_firmware.board.virtual import sim
from support.boards import BOARDS, QEMU_BOARDS, power_on

# The tests run side by side, so NumPy's own threads would only get in each other's way.
os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")


def pytest_addoption(parser):
    parser.addoption(
        "--data",
        type=Path,
        default=Path(__file__).resolve().parents[2] / "shared" / "data",
        help="the folder of public data sets; tests that need it skip without it",
    )


@pytest.hookimpl(wrapper=True, optionalhook=True)
def pytest_xdist_auto_num_workers():
    """One more than the cores, as many tests wait for a board."""
    return 1 + (yield)


@pytest.fixture(scope="session")
def shared_data(request):
    folder = request.config.getoption("--data")
    if not folder.is_dir():
        pytest.skip(f"There is no data folder at {folder}. Name one with --data.")
    return folder


@pytest.fixture(autouse=True)
def private_folders(monkeypatch, tmp_path_factory, request):
    """`--port sim` and backups get new folders in each test, never the user's own."""
    folder = tmp_path_factory.getbasetemp() / "private" / f"{hash(request.node.nodeid):x}"
    monkeypatch.setenv(sim.FOLDER_VARIABLE, str(folder / "flash"))
    monkeypatch.setenv("MICRODELTA_BACKUP_DIR", str(folder / "backups"))


@pytest.fixture
def sim_port(tmp_path):
    """The serial port of a new virtual board, whose flash is tmp_path / "flash"."""
    with power_on("sim", tmp_path / "flash") as port:
        yield port


@pytest.fixture(params=QEMU_BOARDS)
def qemu_port(request):
    """The serial port of each 32-bit board in turn, new for this test."""
    with power_on(request.param) as port:
        yield port


@pytest.fixture(params=BOARDS)
def board_port(request, tmp_path):
    """As `sim_port`, then as `qemu_port`."""
    with power_on(request.param, tmp_path / "flash") as port:
        yield port
