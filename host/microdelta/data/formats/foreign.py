"""Formats that are not read, known by their first bytes so that the message can say what to do."""

from pathlib import Path

from microdelta.data.table.sheet import NoRows
from microdelta_firmware.errors import MicrodeltaError

_AS_CSV = "Export its readings as CSV."
# The first bytes: what the file is, and the way on.
TABLES = {
    b"PK\x03\x04": ("a model, an archive or an .ods spreadsheet", "Data must be CSV or .xlsx."),
    b"\xd0\xcf\x11\xe0": ("an .xls or password-protected spreadsheet", "Save it as .xlsx or CSV."),
    b"\x1f\x8b": ("compressed", "Unpack it first."),
    b"\xfd7zXZ": ("compressed", "Unpack it first."),
    b"7z\xbc\xaf": ("compressed", "Unpack it first."),
    b"MATLAB 5.0 MAT": ("a binary MATLAB file", "Save it with writematrix, as CSV."),
    b"MATLAB 7.3 MAT": ("a binary MATLAB file", "Save it with writematrix, as CSV."),
    b"\x89HDF": ("a binary HDF5 file", _AS_CSV),
    b"PAR1\x15": ("a binary Parquet file", _AS_CSV),
    b"TDSm": ("a binary TDMS file", "Export it as .lvm or CSV."),
    b"SQLite format": ("a binary SQLite database", _AS_CSV),
    b"\xa3iprotected": ("a binary Edge Impulse (CBOR) file", "Export the project as JSON."),
    b"\xbfiprotected": ("a binary Edge Impulse (CBOR) file", "Export the project as JSON."),
    b"fLaC": ("compressed sound", "Convert it to WAV."),
    b"OggS": ("compressed sound", "Convert it to WAV."),
    b"ID3\x03": ("compressed sound", "Convert it to WAV."),
    b"ID3\x04": ("compressed sound", "Convert it to WAV."),
}
# These hold no readings, so a folder may have them beside its data.
OTHERS = {b"%PDF": "a PDF", b"\x89PNG": "a binary picture", b"\xff\xd8\xff": "a binary picture"}


def refuse_foreign(path: Path, content: bytes) -> None:
    for signature, (kind, advice) in TABLES.items():
        if content.startswith(signature):
            raise MicrodeltaError(f"{path} is {kind}. {advice}")
    for signature, kind in OTHERS.items():
        if content.startswith(signature):
            raise NoRows(f"{path} is {kind}. Give a file of readings, such as CSV.")
