"""The files in a board's udelta folder."""

import posixpath
from collections.abc import Callable, Iterable
from zlib import compress, crc32

from microdelta_firmware.board.link import scripts
from microdelta_firmware.board.link.session import Session
from microdelta_firmware.errors import MicrodeltaError

PART = "part"  # a file on its way in
WINDOW_BITS = 12
WRITE_BYTES = 1 << WINDOW_BITS  # held in the board's RAM until the line is quiet
FOLDER = -1  # as a size
_POINTER_BYTES = 8  # of a littlefs block, on average
_FOLDER_BLOCKS = 2  # littlefs keeps each folder in a pair of blocks


class Flash:
    """Paths are relative to the package's folder, or to `root`."""

    def __init__(self, session: Session, root: str | None = None) -> None:
        self._session, self._root = session, root

    def sizes(self, folder: str = "") -> dict[str, int]:
        """Each entry's size, or FOLDER. Nothing is installed to learn that a board is bare."""
        return self._survey("list", folder)

    def checksums(self, folder: str = "") -> dict[str, int]:
        """Each file's CRC-32."""
        return self._survey("checksums", folder)

    def read(self, folder: str, names: Iterable[str]) -> dict[str, bytes]:
        return {name: self._session.call("read", self._path(folder, name)) for name in names}

    def write(self, path: str, content: bytes, sent: Callable[[int], None]) -> None:
        """The file appears whole and checked, or not at all. `sent` is told of each piece."""
        inflates = self._session.ask("create", self._path(PART))
        for start in range(0, len(content), WRITE_BYTES):
            piece = content[start : start + WRITE_BYTES]
            data = min(piece, compress(piece, 9, -WINDOW_BITS), key=len) if inflates else piece
            self._session.call("write", len(data), 0 if data is piece else WINDOW_BITS, data=data)
            sent(len(piece))
        self._session.call("finish", self._path(PART), crc32(content), self._path(path))

    def make_folder(self, folder: str) -> None:
        self._session.call("mkdir", self._path(folder))

    def rename(self, old: str, new: str) -> None:
        self._session.call("rename", self._path(old), self._path(new))

    def remove(self, folder: str, names: Iterable[str]) -> None:
        for name in names:
            self._session.call("remove", self._path(folder, name))

    def remove_folder(self, folder: str) -> None:
        for name, size in self.sizes(folder).items():
            if size == FOLDER:
                self.remove_folder(f"{folder}/{name}")
            else:
                self.remove(folder, [name])
        self._session.call("rmdir", self._path(folder))

    def room(self) -> tuple[int, int]:
        """(bytes in a block, free bytes)."""
        session = self._session
        script = scripts.free_flash(session.facts.folder)
        block, free = session.ask("room") if session.live else session.run(script)
        if not block:
            raise MicrodeltaError(
                "The board has no file system. Format it, or reinstall MicroPython."
            )
        return block, block * max(free, 0)  # littlefs can count a block twice

    def _survey(self, command: str, folder: str) -> dict[str, int]:
        if not self._session.facts.entries and not self._session.has_link:
            return {}
        return dict(self._session.ask(command, self._path(folder)))

    def _path(self, *parts: str) -> str:
        return posixpath.join(self._root or self._session.facts.folder, *filter(None, parts))


def footprint(block: int, sizes: Iterable[int], folders: int = 0) -> int:
    """The flash that files take, in whole blocks. littlefs keeps pointers in each."""
    blocks = sum(-(-size // (block - _POINTER_BYTES)) for size in sizes)
    return (blocks + folders * _FOLDER_BLOCKS) * block
