"""Opening a file as text."""

import io
from dataclasses import dataclass
from pathlib import Path

from microdelta.data import limits
from microdelta.data.formats.workbook import WORKBOOKS, sheet_as_csv
from microdelta.data.text.lines import names_and_labels
from microdelta_firmware.errors import MicrodeltaError

# Unicode, and what Excel and serial terminals write by default around the world.
ENCODINGS = ("utf-8", "utf-8-sig", "utf-16", "cp1252", "cp1251", "gb18030", "cp932", "cp949")
NOT_TEXT = {
    b"PK\x03\x04": "a model, an archive or an .ods spreadsheet",
    b"\xd0\xcf\x11\xe0": "an .xls or password-protected spreadsheet",
    b"\x1f\x8b": "compressed",
    b"%PDF": "a PDF",
}


@dataclass(frozen=True)
class Text:
    stream: io.TextIOWrapper
    lines: int
    origin: str  # the encoding or the sheet, for the user


def open_text(path: Path) -> Text:
    import chardet

    with path.open("rb") as file:
        data = file.read(limits.LIMITS["bytes"] + 1 if not path.is_file() else -1)
    limits.check("bytes", len(data), path)
    sheet = None
    if path.suffix.lower() in WORKBOOKS:
        data, sheet = sheet_as_csv(path, data)
    for signature, kind in NOT_TEXT.items():
        if data.startswith(signature):
            raise MicrodeltaError(f"{path} is {kind}. Data must be CSV, plain text or .xlsx.")
    words = names_and_labels(data)  # chardet is made for prose, and one stray byte misleads it
    found = chardet.detect(words, max_bytes=limits.LIMITS["bytes"], include_encodings=ENCODINGS)
    encoding = found["encoding"]
    if encoding is None:
        raise MicrodeltaError(f"{path} is not text in a known encoding. Save it as UTF-8.")
    stream = io.TextIOWrapper(io.BytesIO(data), encoding, errors="backslashreplace")
    lines = data.count(b"\n") or data.count(b"\r")
    return Text(stream, lines, sheet or encoding.lower())
