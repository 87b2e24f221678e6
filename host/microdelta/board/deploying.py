"""Deploying, in an order that leaves the old model or the new one wherever it is cut."""

from dataclasses import dataclass
from pathlib import Path
from zlib import crc32

from microdelta.board import room
from microdelta.board.backups import Keeper
from microdelta.board.remote import Remote
from microdelta.board.stored import Stored
from microdelta.export import bundle_for
from microdelta.model import Model, Progress
from microdelta_firmware.bundle import saved_files
from microdelta_firmware.link import scripts
from microdelta_firmware.link.calls import CallError
from microdelta_firmware.link.flash import FOLDER, PART
from microdelta_firmware.runtime import ENTRY, RUNTIME, compiled_runtime
from microdelta_firmware.targets import choose_target

STAGE = "tmp"  # a runtime on its way in or out


@dataclass(frozen=True)
class Deployment:
    name: str
    backend: str
    sent_bytes: int  # of files; 0 if the board had them all
    steps: int  # what the model on the board has learned
    backup: Path | None  # of what the model that was replaced had learned


class Deployer:
    """`run` looks at the board afresh, so after a reset it sends only what is still missing."""

    def __init__(
        self,
        remote: Remote,
        model: Model,
        name: str,
        backend: str | None,
        progress: Progress | None,
    ) -> None:
        self._remote, self._flash, self._model = remote, remote.flash, model
        self._bundle = bundle_for(model, name, choose_target(remote.session.facts.mpy, backend))
        self._runtime = compiled_runtime()
        self._keeper = Keeper(remote.session.notify)
        self._progress = progress
        self._sent = self._total = 0

    def run(self) -> Deployment:
        remote, bundle = self._remote, self._bundle
        remote.unload()
        old = Stored.read(self._flash, bundle.folder, remote.session.notify)
        present = self._flash.sizes()
        # A runtime gets its folder's name only when it is whole.
        home = self._runtime.folder if self._runtime.folder in present else STAGE
        runtime = self._changed(home, self._runtime.files)
        entry = self._changed("", {ENTRY: self._runtime.entry})
        files = self._changed(bundle.folder, bundle.files)
        slot, record = bundle.record_file(old.slots)
        switch = {} if old.deployed == bundle.record else {f"{bundle.folder}/{slot}": record}
        staying = saved_files(bundle.record)

        if sizes := [len(data) for data in (runtime | entry | files | switch).values()]:
            self._total = self._sent + sum(sizes)
            self._check_room(old, sizes, folders=len({home, bundle.folder} - present.keys()))
        self._keeper.keep(old, staying)
        self._install_runtime(present, home, runtime, entry)
        if bundle.folder not in present:
            self._flash.make_folder(bundle.folder)
        self._send(files)
        self._send(switch)
        try:
            remote.load(bundle.record)
        except CallError:
            if switch:  # the other slot still names the old model, whose files are all there
                self._flash.remove(bundle.folder, [slot])
            raise
        current = slot if switch else next(name for name in old.slots if name != slot)
        self._tidy(old, {*bundle.files, *staying, current})
        loaded = remote.describe()
        name, backup = bundle.record["name"], self._keeper.path
        return Deployment(name, loaded.backend, self._sent, loaded.steps, backup)

    def _changed(self, folder: str, files: dict[str, bytes]) -> dict[str, bytes]:
        """By path, those of `files` that the board lacks, or has damaged."""
        there = self._flash.checksums(folder)
        return {
            f"{folder}/{name}".lstrip("/"): data
            for name, data in files.items()
            if there.get(name) != crc32(data)
        }

    def _check_room(self, old: Stored, sizes: list[int], folders: int) -> None:
        session, bundle, network = self._remote.session, self._bundle, self._model.network
        room.check_ram(session, bundle, network, old)
        if not session.has_link:
            sizes, folders = [*sizes, len(scripts.link_module().content)], folders + 2
        saved = sum(name in old.sizes for name in saved_files(bundle.record))
        room.check_flash(old, bundle, network, sizes, folders, saved)

    def _install_runtime(
        self, present: dict[str, int], home: str, files: dict[str, bytes], entry: dict[str, bytes]
    ) -> None:
        flash, ours = self._flash, self._runtime.folder
        if home not in present:
            flash.make_folder(home)
        self._send(files)
        if home == STAGE:
            flash.remove(STAGE, flash.sizes(STAGE).keys() - self._runtime.files.keys())
            flash.rename(STAGE, ours)
        elif STAGE in present:
            flash.remove_folder(STAGE)
        self._send(entry)
        link = f"{scripts.link_module().name}.mpy"
        for name, size in flash.sizes().items():
            if size == FOLDER and name.startswith(RUNTIME) and name != ours:
                flash.rename(name, STAGE)
                flash.remove_folder(STAGE)
            elif name == PART or (name.startswith(scripts.LINK_PREFIX) and name != link):
                flash.remove("", [name])
        if files or entry:
            self._remote.session.refresh()  # boot.py may have imported the old runtime

    def _send(self, files: dict[str, bytes]) -> None:
        def advance(count: int) -> None:
            self._sent += count
            if self._progress:
                self._progress(self._sent, self._total)

        for path, data in files.items():
            self._flash.write(path, data, advance)

    def _tidy(self, old: Stored, wanted: set[str]) -> None:
        """The old record goes first, so that none ever names a file that is gone."""
        stale = [name for name, size in old.sizes.items() if name not in wanted and size != FOLDER]
        self._flash.remove(old.folder, sorted(stale, key=lambda name: name not in old.slots))
