"""Deploying, in an order that leaves the old model or the new one wherever it is cut."""

import functools
import hashlib
from dataclasses import dataclass
from pathlib import Path

import microdelta_firmware
from microdelta.board import room
from microdelta.board.backups import Keeper
from microdelta.board.installing import Files, RuntimeUpdate, Sender, changed
from microdelta.board.interface import difference
from microdelta.board.remote import Loaded, Remote
from microdelta.board.stored import Stored
from microdelta.model import Model, Progress
from microdelta_firmware.board.bundle import Bundle
from microdelta_firmware.board.link.calls import CallError
from microdelta_firmware.board.link.flash import FOLDER
from microdelta_firmware.board.records import read_saved, saved_files
from microdelta_firmware.compiler.targets import Target, choose_target
from microdelta_firmware.errors import MicrodeltaError, NeedsForce
from udelta.layout import SAVED


@dataclass(frozen=True)
class Deployment:
    name: str
    backend: str
    sent_bytes: int  # of files, before compression; 0 if the board had them all
    steps: int  # what the model on the board has learned
    backup: Path | None  # of what the model that was replaced had learned
    kept: bool  # some of `steps` were learned on this board. If not, all came with the file


class Deployer:
    """`run` looks at the board afresh, so after a reset it sends only what is still missing."""

    def __init__(
        self,
        remote: Remote,
        model: Model,
        name: str,
        backend: str | None,
        progress: Progress | None,
        force: bool = False,
    ) -> None:
        self._force = force
        self._remote, self._flash, self._model, self._name = remote, remote.flash, model, name
        facts = remote.session.facts
        if facts.platform == "esp8266":
            raise MicrodeltaError(
                "microdelta does not run on an ESP8266: its firmware lacks `__file__`, and its RAM "
                "is too small. Use an ESP32 or a Pico, or `microdelta export --c`."
            )
        self._backend = backend
        self._keeper = Keeper(remote.session.notify, force)
        self._sender = Sender(remote.flash, progress)

    def run(self) -> Deployment:
        remote = self._remote
        remote.unload()
        old = Stored.named(self._flash, self._name, remote.session.notify)
        self._check_interface(old)
        runtime = RuntimeUpdate(self._flash)
        if not runtime.files and self._is_current(old):
            self._update(runtime)
            remote.load(old.record)
        else:
            self._replace(old, runtime)
        return self._done(remote.describe())

    def _done(self, loaded: Loaded) -> Deployment:
        kept = loaded.steps != self._model.steps
        return Deployment(
            self._name, loaded.backend, self._sender.sent, loaded.steps, self._keeper.path, kept
        )

    def _check_interface(self, old: Stored) -> None:
        if self._force or not old.deployed or old.is_of(self._model):
            return
        try:
            found = difference(Model.from_bytes(old.model_file), self._model)
        except MicrodeltaError:  # its file is damaged, and only its record can tell
            same = all(old.record[key] == self._bundle.record[key] for key in ("inputs", "window"))
            found = None if same else "takes other readings than the old one"
        if found:
            raise NeedsForce(
                f"The board already has a model {self._name!r}. The new model {found}, so a "
                "program that was written for the old one may fail or give wrong answers."
            )

    def _is_current(self, old: Stored) -> bool:
        """Whether the board holds just what would be built, which saves building it."""
        return bool(
            old.deployed
            and old.record.get("builder") == self._builder
            and old.is_of(self._model)
            and len(old.sizes.keys() - saved_files(old.record)) == len(old.files) + 1
            and old.is_intact()
        )

    @functools.cached_property
    def _target(self) -> Target:
        facts = self._remote.session.facts
        return choose_target(facts.mpy, self._backend, facts.machine, facts.free_heap)

    @property
    def _builder(self) -> str:
        return f"{self._target.name} {_generator_digest()}"

    @functools.cached_property
    def _bundle(self) -> Bundle:
        from microdelta.export import bundle_for  # the generator is slow to import

        built = bundle_for(self._model, self._name, self._target)
        return Bundle(built.files, built.record | {"builder": self._builder})

    def _replace(self, old: Stored, runtime: RuntimeUpdate) -> None:
        flash, bundle, sender = self._flash, self._bundle, self._sender
        files = changed(flash, bundle.folder, bundle.files)
        files |= self._carried_over(old)
        slot, record = bundle.record_file(old.slots)
        files[f"{bundle.folder}/{slot}"] = record  # the last, since it switches over
        sizes = [len(data) for data in (runtime.files | files).values()]
        sender.total = sender.sent + sum(sizes)
        is_new = bundle.folder not in flash.sizes()

        session, network = self._remote.session, self._model.network
        room.check_ram(session, bundle, network, old)
        room.check_flash(session, bundle, network, old, sizes, runtime.new_folders + is_new)
        self._keeper.keep(old, staying=saved_files(bundle.record))
        self._update(runtime)
        if is_new:
            flash.make_folder(bundle.folder)
        sender.send(files)
        try:
            self._remote.load(bundle.record)
            room.check_loaded(bundle, self._remote.describe().backend)
        except (CallError, room.CodeDoesNotFitError):
            # The old model's record and files are all still there.
            flash.remove(bundle.folder, [slot, *bundle.files.keys() - old.sizes.keys()])
            raise
        self._clear_away(old, slot)

    def _clear_away(self, old: Stored, slot: str) -> None:
        """Remove all of the old model that the new one, whose record is `slot`, does not use."""
        flash, bundle = self._flash, self._bundle
        wanted = {*bundle.files, *saved_files(bundle.record), slot}
        stale = [name for name, size in old.sizes.items() if name not in wanted and size != FOLDER]
        # The old record goes first, so that none ever names a file that is gone. What was learned
        # goes next, while the files are there that a backup of it needs.
        stale.sort(key=lambda name: (name not in old.slots, not name.startswith(SAVED)))
        flash.remove(old.folder, stale)

    def _carried_over(self, old: Stored) -> Files:
        """What an earlier release's build of this model has learned, in today's form."""
        if not (old.deployed and old.is_old and old.is_of(self._model)):
            return {}
        saved, bundle = old.saved(), self._bundle
        found = read_saved(old.record, saved)
        if found is None:
            return {}
        learned = old.pull(saved)
        content = bundle.saved_file(learned.state, learned.labels, found.pending)
        # Both slots, so that nothing newer is left from a deploy that was cut short.
        return {f"{bundle.folder}/{name}": content for name in saved_files(bundle.record)}

    def _update(self, runtime: RuntimeUpdate) -> None:
        if runtime.apply(self._sender):
            self._remote.session.refresh()  # boot.py may have imported the old one


@functools.cache
def _generator_digest() -> str:
    sources = sorted(Path(microdelta_firmware.__file__).parent.rglob("*.py"))
    return hashlib.sha256(b"".join(path.read_bytes() for path in sources)).hexdigest()[:8]
