"""32-bit MicroPython boards under QEMU, behind a pty. `make qemu` builds their firmware."""

import os
import select
import shutil
import subprocess
import time
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from pathlib import Path

import platformdirs

from microdelta_firmware.errors import MicrodeltaError

MACHINES = {
    # A Cortex-M0: like a Pico, it faults on unaligned access.
    "m0": "qemu-system-arm -M microbit "
    "-global nrf51-soc.flash-size=1048576 -global nrf51-soc.sram-size=1048576",
    "m3": "qemu-system-arm -M mps2-an385",  # no DSP instructions
    "m4f": "qemu-system-arm -M mps2-an386",
    "rv32": "qemu-system-riscv32 -M virt -bios none",
}
_SERIAL_ONLY = (
    "-display none -monitor none -nic none -chardev stdio,id=c,signal=off -serial chardev:c"
)
BOOT_SECONDS = 30


def firmware_folder() -> Path:
    return platformdirs.user_cache_path("microdelta") / "qemu"


def missing(name: str) -> str | None:
    """Why this board cannot run, and what to do about it; None if it can."""
    program = MACHINES[name].split()[0]
    if not shutil.which(program):
        return f"The QEMU board {name} needs {program}. Run `make qemu` to see what to install."
    if not (firmware_folder() / f"{name}.elf").exists():
        return f"The QEMU board {name} is not built. Run `make qemu`."
    return None


@contextmanager
def qemu_board(name: str, options: Sequence[str] = ()) -> Iterator[str]:
    """Power a board on with empty flash, and yield its serial port. `options` go to QEMU."""
    import tty  # needs a POSIX system

    if reason := missing(name):
        raise MicrodeltaError(reason)
    command = [*f"{MACHINES[name]} {_SERIAL_ONLY}".split(), *options]
    command += ["-kernel", str(firmware_folder() / f"{name}.elf")]
    with ExitStack() as stack:
        board_end, port = os.openpty()  # `port` stays open, so that clients may come and go
        stack.callback(os.close, board_end)
        stack.callback(os.close, port)
        tty.setraw(port)
        qemu = stack.enter_context(subprocess.Popen(command, stdin=board_end, stdout=board_end))
        stack.callback(qemu.kill)
        _await_prompt(name, port, qemu)
        tty.setraw(port)  # QEMU has turned the translation of line ends on again
        yield os.ttyname(port)


def _await_prompt(name: str, port: int, qemu: subprocess.Popen[bytes]) -> None:
    deadline, seen = time.monotonic() + BOOT_SECONDS, b""
    while not seen.endswith(b">>> "):
        if qemu.poll() is not None or time.monotonic() > deadline:
            raise MicrodeltaError(
                f"The QEMU board {name} did not start. "
                f"Delete {firmware_folder()} and run `make qemu`."
            )
        if select.select([port], [], [], 0.1)[0]:
            seen += os.read(port, 1024)
