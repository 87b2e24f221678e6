"""A board's files as they were before a test, and putting them back."""

from collections.abc import Iterator
from posixpath import basename, dirname, join
from zlib import crc32

from microdelta_firmware.board.link.flash import FOLDER, Flash
from udelta.checksum import SELF_CHECKED
from udelta.layout import SAVED

_OTHER_VOLUMES = ("sd", "rom", "remote")


class Snapshot:
    """`flash` starts at the board's working folder, and `package` is udelta's folder within it.

    `known` holds contents by (path, CRC), so that a file crosses the line once for many tests.
    """

    def __init__(self, flash: Flash, package: str, known: dict[tuple[str, int], bytes]) -> None:
        self._flash, self._known = flash, known
        self._before = dict(self._walk(""))
        self.contents: dict[str, bytes] = {}
        for path, crc in self._before.items():
            # Of udelta's own files, a program changes only the saved states.
            fixed = path.startswith(f"{package}/") and not basename(path).startswith(SAVED)
            if crc != FOLDER and not fixed:
                if (path, crc) not in known:
                    known[path, crc] = flash.read("", [path])[path]
                self.contents[path] = known[path, crc]

    def restore(self) -> None:
        flash, now = self._flash, dict(self._walk(""))
        for path, crc in reversed(now.items()):  # a folder's files before itself
            if path not in self._before or (crc == FOLDER) != (self._before[path] == FOLDER):
                if crc == FOLDER:
                    flash.remove_folder(path)
                else:
                    flash.remove(dirname(path), [basename(path)])
        for path, crc in self._before.items():
            if now.get(path) != crc and crc == FOLDER:
                flash.make_folder(path)
            elif now.get(path) != crc and path in self.contents:
                flash.write(path, self.contents[path], lambda count: None)

    def _walk(self, folder: str) -> Iterator[tuple[str, int]]:
        """Each file's path and CRC, and each folder's with FOLDER."""
        for name, crc in self._flash.checksums(folder).items():
            path = join(folder, name)
            if crc == SELF_CHECKED:  # which says nothing of its content
                content = self._flash.read("", [path])[path]
                crc = crc32(content[:-4])
                self._known[path, crc] = content
            yield path, crc
        for name, size in self._flash.sizes(folder).items():
            if size == FOLDER and (path := join(folder, name)) not in _OTHER_VOLUMES:
                yield path, FOLDER
                yield from self._walk(path)
