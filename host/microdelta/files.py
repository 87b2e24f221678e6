"""Writing a file so that a crash leaves the old one or the new one."""

import os
import secrets
from contextlib import suppress
from pathlib import Path

from microdelta_firmware.errors import MicrodeltaError


def write_atomically(path: str | os.PathLike[str], content: bytes) -> None:
    target = Path(os.path.realpath(path))  # through a link, so that the link stays one
    scratch = target.parent / f".microdelta-{secrets.token_hex(4)}.tmp"
    if target.exists() and not target.is_file():
        raise MicrodeltaError(f"{path} is a folder or a device. Give the name of a file.")
    try:
        try:
            with scratch.open("xb") as file:
                file.write(content)
                file.flush()
                os.fsync(file.fileno())
            scratch.replace(target)  # Windows moves and removes only closed files
        finally:
            with suppress(OSError):
                scratch.unlink()
    except OSError as error:
        raise MicrodeltaError(
            f"Cannot write {path}: {error.strerror}. Nothing was changed. Make room, or choose "
            "another place."
        ) from error
