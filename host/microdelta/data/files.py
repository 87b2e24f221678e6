"""Finding data files, and opening each as text."""

import csv
import io
import os
import re
import warnings
import zipfile
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from microdelta.data import limits
from microdelta.data.lines import names_and_labels
from microdelta.data.table import listing
from microdelta_firmware.errors import MicrodeltaError

WORKBOOKS = (".xlsx", ".xlsm")
SUFFIXES = (".csv", ".tsv", ".txt", ".log", ".dat", ".jsonl", *WORKBOOKS)  # read from a folder
HIDDEN = (".", "~$", "__MACOSX", "__pycache__")  # ~$ is Excel's lock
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


def find(paths: Iterable[Path], notes: list[str]) -> list[Path]:
    """The files named, and the data files under each folder named. Each comes once."""
    found: dict[Path, Path] = {}
    for path in paths:
        files = _walk(path, notes) if path.is_dir() else [path]
        if not path.exists():
            raise MicrodeltaError(f"There is no file or folder {path}. Check its spelling.")
        if not files:
            raise MicrodeltaError(f"{path} holds no data files ({', '.join(SUFFIXES)}).")
        for file in files:
            if found.setdefault(file.resolve(), file) is not file:
                notes.append(f"{file} is named twice, and read once.")
    limits.check("files", len(found))
    limits.check("bytes", sum(file.stat().st_size for file in found.values()))
    return list(found.values())


def _walk(folder: Path, notes: list[str]) -> list[Path]:
    """Through links too, but into no folder twice."""
    files: list[Path] = []
    others: list[Path] = []
    waiting, seen = [folder], set()
    while waiting:
        path = waiting.pop()
        if not path.is_dir():
            is_data = path.suffix.lower() in SUFFIXES and path.is_file()
            (files if is_data else others).append(path)
        elif (real := path.resolve()) not in seen:
            seen.add(real)
            names = (name for name in os.listdir(path) if not name.startswith(HIDDEN))
            waiting += (path / name for name in sorted(names, key=natural_order, reverse=True))
        limits.check("files", len(files) + len(others) + len(waiting) + len(seen), folder)
    if others:
        notes.append(f"Not data files, in {folder}: {listing([p.name for p in others], 3)}.")
    return files


def natural_order(name: str) -> list[str]:
    """A sort key that puts run2 before run10."""
    return [part.zfill(20) if part.isdigit() else part for part in re.split(r"(\d+)", name)]


def open_text(path: Path) -> Text:
    import chardet

    with path.open("rb") as file:
        data = file.read(limits.LIMITS["bytes"] + 1 if not path.is_file() else -1)
    limits.check("bytes", len(data), path)
    sheet = None
    if path.suffix.lower() in WORKBOOKS:
        data, sheet = _sheet_as_csv(path, data)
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


def _sheet_as_csv(path: Path, data: bytes) -> tuple[bytes, str]:
    """The first visible sheet that holds a table of numbers, one line for each of its rows."""
    import openpyxl

    try:
        unpacked = sum(entry.file_size for entry in zipfile.ZipFile(io.BytesIO(data)).infolist())
        limits.check("bytes of spreadsheet, unpacked", unpacked, path)
        with warnings.catch_warnings(action="ignore"):  # about styles, which are not read
            book = openpyxl.load_workbook(io.BytesIO(data), read_only=True, data_only=True)
            sheets = [sheet for sheet in book.worksheets if sheet.sheet_state == "visible"]
            best = max(sheets, key=_looks_like_data)
            text = io.StringIO()
            writer = csv.writer(text, delimiter="\t", lineterminator="\n")
            rows = list(best.iter_rows(values_only=True))
    except MicrodeltaError:
        raise
    except Exception as error:  # openpyxl lets the errors of zip, XML and its own checks through
        raise MicrodeltaError(
            f"{path} is not a readable .xlsx workbook ({error}). Save it again, or as CSV."
        ) from error
    width = max(map(len, rows), default=0)
    limits.check("values", width * len(rows), path)
    for row in rows:
        cells = [cell.replace("\n", " ") if isinstance(cell, str) else cell for cell in row]
        writer.writerow(cells + [None] * (width - len(cells)))
    others = f", the only one read of {len(sheets)}" if len(sheets) > 1 else ""
    return text.getvalue().encode("utf-8-sig"), f"sheet {best.title}{others}"


def _looks_like_data(sheet: Any) -> bool:
    sheet.reset_dimensions()  # some programs store wrong ones
    rows = sheet.iter_rows(max_row=100, values_only=True)
    return sum(any(isinstance(cell, int | float) for cell in row) for row in rows) >= 4
