"""Finding the MicroPython unix port, or fetching it once."""

import asyncio
import functools
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

import platformdirs

from microdelta_firmware.errors import MicrodeltaError

# sim_boot.py relies on the interpreter's layout, which has been checked for these releases.
KNOWN_RELEASES = (b"(1, 28)", b"(1, 29)")
RELEASE = "1.29"
FETCH_SECONDS = 120


def available() -> bool:
    """Whether this system has a unix port and ptys."""
    return sys.platform != "win32"


@functools.cache
def micropython() -> Path:
    """The `micropython` on PATH if it will do, else conda-forge's build from the user's cache."""
    if not available():
        raise MicrodeltaError("There is no virtual board on Windows. Use a real board, or WSL.")
    on_path = shutil.which("micropython")
    if on_path:
        ask = [on_path, "-c", "import ffi, sys; print(sys.implementation.version[:2])"]
        if subprocess.run(ask, capture_output=True, timeout=10).stdout.strip() in KNOWN_RELEASES:
            return Path(on_path).absolute()
    prefix = platformdirs.user_cache_path("microdelta") / f"micropython-{RELEASE}"
    if not prefix.exists():
        _fetch(prefix)
    return prefix / "bin" / "micropython"


def _fetch(prefix: Path) -> None:
    """Install beside `prefix` and rename, so that a cut-off download leaves nothing half made."""
    prefix.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=prefix.parent) as scratch:
        staged = Path(scratch) / "prefix"
        try:
            asyncio.run(asyncio.wait_for(_install(staged), FETCH_SECONDS))
            staged.rename(prefix)
        except Exception as error:  # rattler's errors share no base class
            if not prefix.exists():  # or another command was quicker
                raise MicrodeltaError(
                    f"Could not fetch MicroPython for the virtual board ({error!r}). Check the "
                    f"network, or put a `micropython` {RELEASE} on PATH."
                ) from error


async def _install(prefix: Path) -> None:
    import rattler

    system = rattler.VirtualPackage.detect()
    wanted = [f"micropython {RELEASE}.*"]
    records = await rattler.solve(["conda-forge"], wanted, virtual_packages=system)
    await rattler.install(records, prefix, show_progress=False)
