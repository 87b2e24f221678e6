"""One model's folder on a board, as the host reads it."""

from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from typing import Self
from zlib import crc32

from microdelta.model import Model
from microdelta_firmware.board import bundle, records
from microdelta_firmware.board.link.flash import FOLDER, Flash
from microdelta_firmware.board.records import RECORD_FILES, Record
from microdelta_firmware.errors import MicrodeltaError
from udelta import ops
from udelta.layout import DEPLOYED, MODEL, SAVED, content_name, model_folder

ROLES = ("kernel", "fallback", "image", "start", "pending", "file")


@dataclass(frozen=True)
class Stored:
    flash: Flash
    notify: Callable[[str], None]
    folder: str
    sizes: dict[str, int]  # empty if there is no such folder
    slots: dict[str, bytes]  # the RECORD_FILES that are there
    deployed: Record | None  # None if no record is intact

    @classmethod
    def read(cls, flash: Flash, folder: str, notify: Callable[[str], None]) -> Self:
        sizes = flash.sizes(folder)
        slots = flash.read(folder, (name for name in RECORD_FILES if name in sizes))
        return cls(flash, notify, folder, sizes, slots, records.read_record(slots))

    @classmethod
    def named(cls, flash: Flash, name: str, notify: Callable[[str], None]) -> Self:
        bundle.check_name(name)
        return cls.read(flash, model_folder(name), notify)

    @classmethod
    def every(cls, flash: Flash, notify: Callable[[str], None]) -> Iterator[Self]:
        """The models that are deployed."""
        folders = (name for name, size in flash.sizes().items() if size == FOLDER)
        for folder in sorted(name for name in folders if name.startswith(MODEL)):
            if (stored := cls.read(flash, folder, notify)).deployed:
                yield stored

    @property
    def record(self) -> Record:
        assert self.deployed is not None
        return self.deployed

    @property
    def name(self) -> str:
        return str(self.record["name"])

    @property
    def files(self) -> dict[str, str]:
        """The names of the deployed files, by role."""
        return {role: self.record[role] for role in ROLES if role in self.record}

    def is_of(self, model: Model) -> bool:
        """Whether this is the model that was deployed here."""
        wanted = model.to_bytes(floats=False)
        if self.is_old:  # its file is of an earlier version, and so has other bytes
            with suppress(MicrodeltaError):
                return Model.from_bytes(self.model_file).to_bytes() == wanted
        return bool(self.record["file"] == content_name("file", crc32(wanted)))

    @property
    def is_old(self) -> bool:
        """Whether an earlier release built its kernel, which learns by that release's rule."""
        return bool(self.record.get("contract", 1) < ops.CONTRACT)

    @cached_property
    def model_file(self) -> bytes:
        name = self.record["file"]
        content = self.flash.read(self.folder, [name])[name] if name in self.sizes else b""
        if content_name("file", crc32(content)) != name:
            raise damaged(self.name)
        return content

    def is_intact(self) -> bool:
        """Whether each file that the record names has the checksum that its name gives."""
        found = self.flash.checksums(self.folder)
        return all(
            name == content_name(role, found.get(name, 0)) for role, name in self.files.items()
        )

    def saved(self) -> dict[str, bytes]:
        """The files that hold what it has learned."""
        names = records.saved_files(self.record)
        return self.flash.read(self.folder, (name for name in names if name in self.sizes))

    def pull(self, saved: dict[str, bytes] | None = None) -> Model:
        """The model as `udelta.load` would find it. `saved` spares reading those files again."""
        content = self.model_file
        files = self.saved() if saved is None else saved
        found = records.read_saved(self.record, files)
        if files and (found is None or found.damaged):
            using = "the last good one" if found else "what was deployed"
            self.notify(f"A saved state of {self.name!r} is damaged or incomplete; using {using}.")
        if found is None:
            return Model.from_bytes(content)
        return learned_model(content, found)

    def delete(self) -> None:
        """What it has learned goes first: without a record, that would look like damage."""
        if self.deployed:
            self.forget_learning()
        for doomed in (SAVED, DEPLOYED):
            names = [name for name in self.flash.sizes(self.folder) if name.startswith(doomed)]
            self.flash.remove(self.folder, names)
        if self.folder in self.flash.sizes():
            self.flash.remove_folder(self.folder)

    def forget_learning(self) -> None:
        """The newest state goes last, or a cut would bring an older one back."""
        files = self.saved()
        newest = records.read_saved(self.record, files)

        def is_newest(name: str) -> bool:
            alone = records.read_saved(self.record, {name: files[name]})
            return bool(alone and newest and alone.state == newest.state)

        self.flash.remove(self.folder, sorted(files, key=is_newest))


def learned_model(model_file: bytes, saved: records.Saved) -> Model:
    model = Model.from_board(model_file, saved.state, saved.labels)
    model.pending = saved.pending
    return model


def damaged(name: str) -> MicrodeltaError:
    return MicrodeltaError(
        f"The board's copy of {name!r} is damaged. Deploy the same model again, "
        "which keeps what it has learned."
    )
