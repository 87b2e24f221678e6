"""Sending files, and replacing a board's runtime so that it always has a whole one."""

from zlib import crc32

from microdelta.model import Progress
from microdelta_firmware.board.link import scripts
from microdelta_firmware.board.link.flash import FOLDER, PART, Flash
from microdelta_firmware.board.runtime import ENTRY, RUNTIME, compiled_runtime

STAGE = "tmp"  # a runtime on its way in or out

Files = dict[str, bytes]  # by path


class Sender:
    """Counts the bytes of one deploy, for its progress bar."""

    def __init__(self, flash: Flash, progress: Progress | None) -> None:
        self.sent = self.total = 0
        self._flash, self._progress = flash, progress

    def send(self, files: Files) -> None:
        for path, data in files.items():
            self._flash.write(path, data, self._advance)

    def _advance(self, count: int) -> None:
        self.sent += count
        if self._progress:
            self._progress(self.sent, self.total)


def changed(flash: Flash, folder: str, files: Files) -> Files:
    """Those of a folder's `files` that the board lacks, or has damaged."""
    there = flash.checksums(folder)
    return {
        f"{folder}/{name}".lstrip("/"): data
        for name, data in files.items()
        if there.get(name) != crc32(data)
    }


class RuntimeUpdate:
    """What must be sent for the board to have this release's runtime."""

    def __init__(self, flash: Flash) -> None:
        self._flash, self._runtime = flash, compiled_runtime()
        self._present = flash.sizes()
        # A runtime gets its folder's name only when it is whole.
        self._home = self._runtime.folder if self._runtime.folder in self._present else STAGE
        self._modules = changed(flash, self._home, self._runtime.files)
        self._entry = changed(flash, "", {ENTRY: self._runtime.entry})
        self.files = self._modules | self._entry
        self.new_folders = int(self._home not in self._present)

    def apply(self, sender: Sender) -> bool:
        """Returns whether `import udelta` now finds other code than before."""
        flash, ours = self._flash, self._runtime.folder
        if self.new_folders:
            flash.make_folder(self._home)
        sender.send(self._modules)
        if self._home == STAGE:
            flash.remove(STAGE, flash.sizes(STAGE).keys() - self._runtime.files.keys())
            flash.rename(STAGE, ours)
        elif STAGE in self._present:
            flash.remove_folder(STAGE)
        sender.send(self._entry)
        present, link = flash.sizes(), f"{scripts.link_module().name}.mpy"
        others = [name for name in present if name.startswith(RUNTIME) and name != ours]
        for name in others:
            if present[name] == FOLDER:
                flash.rename(name, STAGE)
                flash.remove_folder(STAGE)
        leftovers = (name for name in present if name == PART or scripts.LINK_FILE.fullmatch(name))
        flash.remove("", (name for name in leftovers if name != link))
        return bool(self.files or others or self._home == STAGE)
