"""The virtual board: the MicroPython unix port behind a pty, with a folder as its flash."""

import hashlib
import os
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import TYPE_CHECKING

import platformdirs

from microdelta_firmware.board.virtual.sim_binary import available, micropython
from microdelta_firmware.errors import MicrodeltaError

if TYPE_CHECKING:
    from microdelta_firmware.board.virtual.sim_supervisor import Supervisor

FOLDER_VARIABLE = "MICRODELTA_SIM_DIR"
HEAP_BYTES = 8 << 20  # room for the largest network
BUSY_SECONDS = 8


def is_sim(port: str) -> bool:
    return port == "sim" or port.startswith("sim:")


def flash_folder(port: str) -> Path:
    """The folder that `sim` or `sim:DIR` stands for."""
    named = port.partition(":")[2] or os.environ.get(FOLDER_VARIABLE)
    return Path(named).expanduser() if named else platformdirs.user_data_path("microdelta") / "sim"


@contextmanager
def sim_board(folder: Path, *, heap_bytes: int = HEAP_BYTES) -> Iterator[str]:
    """Power a board on, and yield its serial port. Leaving the block cuts the power."""
    with waiting_board(folder, heap_bytes) as board:
        board.start()
        yield board.port


@contextmanager
def kept_board(folder: Path) -> Iterator[str]:
    """As `sim_board`, for other processes to find with `kept_port`."""
    with sim_board(folder) as port, _port_file(folder).open("w") as file:
        import fcntl

        file.write(port)
        file.flush()
        fcntl.flock(file, fcntl.LOCK_EX)  # it ends with this process, however that ends
        try:
            yield port
        finally:
            os.remove(file.name)


def kept_port(folder: Path) -> str | None:
    """The port of the `kept_board` that has this flash, if one has power now."""
    if not available():
        return None
    import fcntl

    with suppress(FileNotFoundError), _port_file(folder).open() as file:
        try:
            fcntl.flock(file, fcntl.LOCK_SH | fcntl.LOCK_NB)
        except BlockingIOError:
            return file.read()
    return None


def _port_file(folder: Path) -> Path:
    name = hashlib.sha256(bytes(folder.resolve())).hexdigest()[:16]
    return platformdirs.user_cache_path("microdelta", ensure_exists=True) / f"sim-port-{name}"


@contextmanager
def waiting_board(folder: Path, heap_bytes: int = HEAP_BYTES) -> Iterator["Supervisor"]:
    """A board that sends nothing until it is started."""
    program = micropython()
    from microdelta_firmware.board.virtual.sim_supervisor import Supervisor  # needs a POSIX system

    with ExitStack() as stack:
        stack.enter_context(_locked(Path(folder)))
        supervisor = Supervisor(program, Path(folder), heap_bytes)
        stack.callback(supervisor.stop)
        yield supervisor


@contextmanager
def _locked(folder: Path) -> Iterator[None]:
    """One flash has one board: wait a little for a command that is using it."""
    import fcntl

    try:
        folder.mkdir(parents=True, exist_ok=True)
        handle = os.open(folder, os.O_RDONLY)
    except OSError as error:
        raise MicrodeltaError(
            f"{folder} cannot be the virtual board's flash: {error.strerror}. "
            "Name another folder with --port sim:DIR."
        ) from error
    try:
        deadline = time.monotonic() + BUSY_SECONDS
        while True:
            try:
                fcntl.flock(handle, fcntl.LOCK_EX | fcntl.LOCK_NB)
                break
            except BlockingIOError:
                if time.monotonic() > deadline:
                    raise MicrodeltaError(
                        f"The virtual board in {folder} is busy: another command is using it. "
                        "Wait for that one, or use another folder with --port sim:DIR."
                    ) from None
                time.sleep(0.05)
        yield
    finally:
        os.close(handle)
