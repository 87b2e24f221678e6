"""Copying what a board has learned to the host, before it is deleted there."""

from collections.abc import Callable, Collection, Iterator
from contextlib import suppress
from pathlib import Path

from microdelta.backups import write_backup
from microdelta.board.stored import Stored, learned_model
from microdelta.model import Model
from microdelta_firmware.board import bundle, records
from microdelta_firmware.errors import MicrodeltaError, NeedsForce
from udelta.layout import MODEL, SAVED


class Keeper:
    """The backups of one command. Each is a model file.

    With `force`, learning that no model file can be made of is given up.
    """

    def __init__(self, notify: Callable[[str], None], force: bool = False) -> None:
        self.path: Path | None = None
        self._notify, self._force = notify, force
        self._told: set[Path] = set()  # a command's work may start again

    def keep(self, stored: Stored, staying: Collection[str] = ()) -> None:
        """Back up every saved state in the folder but those `staying`, or raise."""
        names = [name for name in stored.sizes if name.startswith(SAVED) and name not in staying]
        saved = stored.flash.read(stored.folder, names)
        left = {name: data for name, data in saved.items() if records.read_slot(data)}
        name = stored.name if stored.deployed else stored.folder.removeprefix(MODEL)
        paths = []
        for record, model_file in _models(stored) if left else ():
            if found := records.read_saved(record, left):
                paths.append(write_backup(name, learned_model(model_file, found).to_bytes()))
            for each in records.saved_files(record):
                left.pop(each, None)
            if not left:
                break
        if left and not self._force:
            raise NeedsForce(
                f"The board's copy of {name!r} is damaged, so what it has learned cannot be backed "
                "up. Deploying the same model again mends it; going on deletes that learning."
            )
        for path in reversed(paths):
            self.path = path
            if path not in self._told:
                self._told.add(path)
                self._notify(f"What {name!r} had learned is kept in {path}")


def _models(stored: Stored) -> Iterator[tuple[records.Record, bytes]]:
    """The deployed model's record and file; then those of any that a cut or a copy has left."""
    if stored.deployed:
        with suppress(MicrodeltaError):
            yield stored.record, stored.model_file
    files, starts = (
        stored.flash.read(stored.folder, [name for name in stored.sizes if name.startswith(role)])
        for role in ("file_", "start_")
    )
    for content in files.values():
        with suppress(MicrodeltaError):
            model = Model.from_bytes(content)
            for start in starts.values():
                yield bundle.saving_record(model.network, model.labels, start, content), content
