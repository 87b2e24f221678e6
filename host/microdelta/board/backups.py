"""Copying what a board has learned to the host, before it is deleted there."""

import io
import itertools
import os
import time
import zipfile
from collections.abc import Callable, Collection
from contextlib import suppress
from pathlib import Path

import platformdirs

from microdelta.board.stored import Stored
from microdelta_firmware.board import bundle
from microdelta_firmware.errors import MicrodeltaError
from udelta.layout import MODEL, SAVED

FOLDER_VARIABLE = "MICRODELTA_BACKUP_DIR"


def backup_folder() -> Path:
    named = os.environ.get(FOLDER_VARIABLE)
    return Path(named) if named else platformdirs.user_data_path("microdelta") / "backups"


class Keeper:
    """The backups of one command. If its work starts again, nothing is written twice."""

    def __init__(self, notify: Callable[[str], None]) -> None:
        self.path: Path | None = None
        self._notify = notify
        self._kept: dict[str, bytes] = {}

    def keep(self, stored: Stored, staying: Collection[str] = ()) -> None:
        """Back up every saved state in the folder but those `staying`, or raise."""
        names = [name for name in stored.sizes if name.startswith(SAVED) and name not in staying]
        saved = stored.flash.read(stored.folder, names)
        if saved.items() <= self._kept.items():
            return
        model, complete = _as_model(stored, saved)
        stem = stored.folder.removeprefix(MODEL)
        if not complete:
            self.path = _write_new(stem, ".zip", _as_archive(stored, saved))
            self._notify(f"Saved states that no model file can hold are kept in {self.path}")
        if model:
            self.path = _write_new(stem, ".npz", model)
            self._notify(f"What {stored.name!r} had learned is kept in {self.path}")
        self._kept = saved


def _as_model(stored: Stored, saved: dict[str, bytes]) -> tuple[bytes | None, bool]:
    """The model file, if one can be made, and whether it holds all that `saved` does."""
    if stored.deployed and (found := bundle.read_saved(stored.record, saved)):
        own = saved.keys() <= set(bundle.saved_files(stored.record))
        with suppress(MicrodeltaError):
            return stored.pull(saved).to_bytes(), own and not found.pending
    return None, False


def _as_archive(stored: Stored, saved: dict[str, bytes]) -> bytes:
    """For states whose model is damaged or gone, and for updates gathered but not applied."""
    content = io.BytesIO()
    with zipfile.ZipFile(content, "w") as archive:
        for name, data in {**stored.slots, **saved}.items():
            archive.writestr(f"{stored.folder}/{name}", data)
    return content.getvalue()


def _write_new(stem: str, suffix: str, content: bytes) -> Path:
    """On the disk before this returns, and never in place of another file."""
    folder, moment = backup_folder(), time.strftime("%Y%m%d-%H%M%S")
    copies = (f"-{number}" if number > 1 else "" for number in itertools.count(1))
    try:
        folder.mkdir(parents=True, exist_ok=True)
        while True:
            path = folder / f"{stem.replace('.', '_')}-{moment}{next(copies)}{suffix}"
            with suppress(FileExistsError), path.open("xb") as file:
                file.write(content)
                file.flush()
                os.fsync(file.fileno())
                return path
    except OSError as error:
        raise MicrodeltaError(
            f"Cannot back up what the board has learned in {folder}: {error.strerror}. Nothing "
            f"on the board was deleted. Set {FOLDER_VARIABLE} to a folder that can be written."
        ) from error
