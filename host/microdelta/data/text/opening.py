"""From the bytes of a text file to its sheet: which encoding it has, and whether it is text."""

import codecs
import io
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from microdelta.data import limits
from microdelta.data.table.columns import NO_WORD
from microdelta.data.table.sheet import NoRows, Sheet
from microdelta.data.text.layout import Recogniser, Unreadable
from microdelta.data.text.lines import UNDECODED, blocks
from microdelta.data.text.parsing import Parser
from microdelta_firmware.errors import MicrodeltaError

# UTF-8, and what Excel and serial terminals write by default around the world.
ENCODINGS = ("utf-8", "cp1252", "cp1251", "gb18030", "cp932", "cp949")
_NEVER_IN_TEXT = bytes([*range(1, 9), *range(14, 27), *range(28, 32), 127, 255])
BINARY_SHARE = 0.04  # of those bytes. Random ones have 0.1


class Binary(NoRows):
    def __init__(self, path: Path) -> None:
        super().__init__(
            f"{path} is a binary file of no known format. Save its readings as CSV, .npy or WAV."
        )


@dataclass(frozen=True)
class Text:
    path: Path
    content: bytes
    stated: Sequence[Recogniser] = ()  # the formats that a first block is offered to
    advance: Callable[[float], None] = lambda share: None
    spelled: int | None = None  # a column whose numbers are kept as words

    def read(self) -> Sheet:
        wide = self.content.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE))
        try:
            return self._read("utf-16" if wide else None)
        except Unreadable as error:
            raise MicrodeltaError(f"{self.path} {error}") from None

    def _read(self, encoding: str | None) -> Sheet:
        """With no encoding given, read UTF-8 until the table's own words show what it is."""
        lines = self.content.count(b"\n") or self.content.count(b"\r")
        limits.check("lines", lines, self.path)
        plain = self.content.isascii()
        errors = "replace" if encoding else "surrogateescape"
        stream = io.TextIOWrapper(io.BytesIO(self.content), encoding or "utf-8", errors)
        parser = Parser(self.path, lines, self.stated, self.spelled)
        try:
            for block in filter(lambda block: block.lines, blocks(stream, self.path)):
                parser.add(block)
                if not parser.has_rows and self._is_binary():
                    raise Binary(self.path)
                tells = (
                    encoding is None
                    and not plain
                    and (block.last or not all(map(str.isascii, block.lines)))
                )
                if tells and (words := _telling_words(parser.sheet(), block.last)):
                    encoding = _encoding(words)
                    if encoding != "utf-8":
                        return self._read(encoding)
                self.advance(min(1, int(block.numbers[-1]) / max(1, lines)))
            sheet = parser.finish()
        except (MicrodeltaError, Unreadable):
            if self._is_binary():
                raise Binary(self.path) from None
            raise
        sheet.description = f"{encoding or 'utf-8'}, {sheet.description}"
        return sheet if plain else _without_damage(sheet)

    def _is_binary(self) -> bool:
        """Asked only of a file with next to no rows: a log may hold any noise around its own."""
        start = self.content[: 1 << 16].replace(b"\0", b"")
        return len(start.translate(None, _NEVER_IN_TEXT)) < (1 - BINARY_SHARE) * len(start) - 2


def _telling_words(sheet: Sheet, whole: bool) -> list[str]:
    """Names, units and labels that recur, since damage does not. Failing those, lone cells."""
    words, lone = [*sheet.names, *sheet.units], []
    for index, own in sheet.words.items():
        if not "".join(own).isascii():
            codes = np.concatenate([p.codes[index] for p in sheet.pieces if index in p.codes])
            counts = np.bincount(codes[codes != NO_WORD])
            words += [own[code] for code in np.flatnonzero(counts > 1)]
            lone += [own[code] for code in np.flatnonzero(counts == 1)] if whole else []
    return next((each for each in (words, lone) if not "".join(each).isascii()), [])


def _encoding(words: list[str]) -> str:
    import chardet

    sample = " ".join(words).encode(errors="surrogateescape")
    return (chardet.detect(sample, include_encodings=ENCODINGS)["encoding"] or "utf-8").lower()


def _without_damage(sheet: Sheet) -> Sheet:
    """A cell with bytes that the encoding lacks is no label, so it counts as empty."""
    for words in sheet.words.values():
        if UNDECODED.search("".join(words)):
            words[:] = ["" if UNDECODED.search(word) else word for word in words]
    return sheet
