"""Where copies of what a model has learned are kept, before it is deleted or written over."""

import hashlib
import os
import re
import time
from pathlib import Path

import platformdirs

from microdelta.files import write_atomically
from microdelta_firmware.errors import MicrodeltaError

FOLDER_VARIABLE = "MICRODELTA_BACKUP_DIR"


def backup_folder() -> Path:
    named = os.environ.get(FOLDER_VARIABLE)
    return Path(named) if named else platformdirs.user_data_path("microdelta") / "backups"


def write_backup(name: str, model_file: bytes) -> Path:
    """On the disk before this returns. The same model under the same name is kept only once."""
    folder, stem = backup_folder(), re.sub(r"[^\w-]", "_", name[:40])
    digest = hashlib.sha256(model_file).hexdigest()[:12]
    try:
        folder.mkdir(parents=True, exist_ok=True)
        for path in folder.glob(f"{stem}-*-{digest}.npz"):
            if path.read_bytes() == model_file:
                return path
        path = folder / f"{stem}-{time.strftime('%Y%m%d-%H%M%S')}-{digest}.npz"
        write_atomically(path, model_file)
    except (OSError, MicrodeltaError) as error:
        cause = getattr(error.__cause__ or error, "strerror", "it cannot be written")
        raise MicrodeltaError(
            f"Cannot back up what {name!r} has learned in {folder}: {cause}. Nothing was deleted. "
            f"Set {FOLDER_VARIABLE} to a folder that can be written."
        ) from error
    return path
