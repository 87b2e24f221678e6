"""Hardware-in-the-loop tests: the `board` fixture, and `assert_agree`.

pytest imports this file wherever microdelta is installed, so it imports nothing heavy.
"""

from collections.abc import Iterator
from typing import TYPE_CHECKING, Any

import pytest

import microdelta

if TYPE_CHECKING:
    from microdelta.board import Board, Verification
    from microdelta.model import Model


def pytest_addoption(parser: pytest.Parser) -> None:
    group = parser.getgroup("microdelta")
    group.addoption(
        "--microdelta-port",
        metavar="PORT",
        help="the board for the `board` fixture: a device, a pyserial URL, sim or sim:DIR "
        "(default: a new virtual board)",
    )
    group.addoption(
        "--microdelta-backend",
        choices=("native", "viper", "bytecode"),
        help="what `board.deploy` builds (default: the fastest that the board runs)",
    )


@pytest.fixture(scope="session")
def microdelta_port(pytestconfig: pytest.Config, tmp_path_factory: pytest.TempPathFactory) -> str:
    """The port of `board`. A board that is plugged in is never used unless it is named."""
    from microdelta_firmware.board.virtual.sim_binary import available

    if port := pytestconfig.getoption("--microdelta-port"):
        return str(port)
    if not available():
        pytest.skip("This system has no virtual board. Name a real one with --microdelta-port.")
    return f"sim:{tmp_path_factory.mktemp('flash')}"


@pytest.fixture(scope="session")
def microdelta_backend(pytestconfig: pytest.Config) -> str | None:
    """The backend of `board`; None for the fastest."""
    backend: str | None = pytestconfig.getoption("--microdelta-backend")
    return backend


@pytest.fixture(scope="session")
def board(microdelta_port: str, microdelta_backend: str | None) -> Iterator["Board"]:
    """A connected `microdelta.Board`. Its main.py is stopped until the last test has run."""
    try:
        connected = microdelta.connect(microdelta_port, backend=microdelta_backend, stop=True)
    except microdelta.MicrodeltaError as error:
        raise pytest.fail.Exception(str(error), pytrace=False) from None
    with connected:
        connected.stop()
        yield connected


def assert_agree(
    board: "Board", model: "Model", X: Any, y: Any = None, **options: Any
) -> "Verification":
    """Fail unless the deployed `model` predicts and learns on the board as it does on the host.

    The arguments are those of `Board.verify`. What the board has learned does not change.
    """
    __tracebackhide__ = True
    found = board.verify(model, X, y, **options)
    if found.mismatches:
        raise AssertionError(
            f"Board ({found.backend}) and host differ {found.mismatches:,} times in {found.rows:,} "
            f"rows and {found.learning_steps:,} learning steps. First, {found.first_mismatch}."
        )
    return found
