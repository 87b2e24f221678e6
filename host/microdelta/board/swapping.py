"""Deploying beside a running program, which gets the new model between two of its calls."""

from dataclasses import replace

from microdelta.board import room
from microdelta.board.deploying import Deployer, Deployment
from microdelta.board.installing import changed
from microdelta.board.interface import difference
from microdelta.board.remote import Own
from microdelta.board.stored import Stored
from microdelta.model import Model
from microdelta_firmware.board.link.calls import CallError
from microdelta_firmware.board.link.session import NeedsStop
from microdelta_firmware.board.records import saved_files
from microdelta_firmware.board.runtime import compiled_runtime

_WORKING_HEAP = 16_000  # bytes for the transfer's buffers, and for the program meanwhile


class Swapper(Deployer):
    """A `Deployer` that also works while the board's program polls."""

    def run(self) -> Deployment:
        remote, session = self._remote, self._remote.session
        if not session.live:
            return super().run()
        if remote.ask("runtime") != compiled_runtime().folder:
            raise NeedsStop("This release has a new runtime, which needs the program stopped once.")
        free, heap = remote.ask("heap")
        session.facts = replace(session.facts, free_heap=heap)
        old = self._present()
        own = remote.own(self._name)
        if not self._is_current(old) or (own and own.identity != old.record["model"]):
            self._swap(old, own, free)
        elif own is None:
            remote.load(old.record)
        return self._done(remote.own(self._name) or remote.describe())

    def _present(self) -> Stored:
        return Stored.named(self._flash, self._name, self._remote.session.notify)

    def _swap(self, old: Stored, own: Own | None, free: int) -> None:
        """The new model is whole in RAM before its record is written, and then swapped in."""
        remote, flash, bundle, sender = self._remote, self._flash, self._bundle, self._sender
        self._check_interface(old)
        if obstacle := self._obstacle(old, own, free):
            raise NeedsStop(obstacle)
        files = changed(flash, bundle.folder, bundle.files)
        slot, record = bundle.record_file(old.slots)
        sizes = [*map(len, files.values()), len(record)]
        sender.total = sender.sent + sum(sizes)
        is_new = bundle.folder not in flash.sizes()
        room.check_flash(remote.session, bundle, self._model.network, old, sizes, is_new)
        steps = self._back_up(old, None)
        if is_new:
            flash.make_folder(bundle.folder)
        sender.send(files)
        steps = self._back_up(old, steps)  # the program may have gone on learning
        try:
            no_fallback = {key: item for key, item in bundle.record.items() if key != "fallback"}
            remote.copy(no_fallback, lasting=own is not None)
        except (CallError, NeedsStop):
            flash.remove(bundle.folder, bundle.files.keys() - old.sizes.keys())
            raise
        sender.send({f"{bundle.folder}/{slot}": record})
        remote.ask("collect")  # so that what the swap makes fills gaps in the heap
        has_learned = own and remote.ask("swap", old.record["kernel"]) != steps
        last = replace(old, sizes=flash.sizes(old.folder))
        if has_learned:  # and may have saved that
            self._keeper.keep(last, staying=saved_files(bundle.record))
        self._clear_away(last, slot)

    def _back_up(self, old: Stored, steps_kept: int | None) -> int:
        """Returns the steps that the program's model had learned."""
        own = self._remote.own(self._name)
        steps = own.steps if own else 0
        if steps != steps_kept:
            self._remote.save_own(old)
            self._keeper.keep(self._present(), staying=saved_files(self._bundle.record))
        return steps

    def _obstacle(self, old: Stored, own: Own | None, free: int) -> str | None:
        """Why this cannot be done while the program runs, if it cannot."""
        name, model, record = self._name, self._model, self._bundle.record
        if old.deployed and old.is_old:
            return f"An earlier release deployed {name!r}, so replacing it needs a stop."
        if own and not old.deployed:
            return f"The program is using {name!r}, whose files are gone or damaged."
        if own:
            if found := difference(Model.from_bytes(old.model_file), model):
                return f"The new model {found}, so it cannot be swapped in under the program."
            if old.record["parts"] != record["parts"]:
                return f"This is another kind of model than the {name!r} that the program runs."
            if own.identity == record["model"]:
                return f"The program runs this very model as {name!r}, built in another way."
            if own.plain and not record["gather_bytes"]:
                return (
                    "The program uses a rate or accumulate, which this model lacks. Train it with "
                    "--bits 16, or change the program."
                )
            if own.again:
                return f"The program has loaded {name!r} twice, and only one load can be swapped."
        if (need := self._bundle.held_bytes + record["state_bytes"] + _WORKING_HEAP) > free:
            return (
                f"RAM is short: beside the running program this model needs {need:,} bytes, and "
                f"{free:,} are free."
            )
        return None
