"""Finding data files."""

import os
from collections.abc import Iterable
from pathlib import Path

from microdelta.data import limits
from microdelta.data.cells import natural_order
from microdelta.data.formats import SUFFIXES, is_data
from microdelta.data.table import listing
from microdelta_firmware.errors import MicrodeltaError

HIDDEN = (".", "~$", "__MACOSX", "__pycache__")  # ~$ is Excel's lock
# What the phone apps Sensor Logger and phyphox save beside their readings.
ABOUT_A_RECORDING = ("Metadata.csv", "Annotation.csv")
PHYPHOX_META = (("meta", "device.csv"), ("meta", "time.csv"))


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
            about = path.name in ABOUT_A_RECORDING or (path.parent.name, path.name) in PHYPHOX_META
            (files if is_data(path) and not about else others).append(path)
        elif (real := path.resolve()) not in seen:
            seen.add(real)
            names = (name for name in os.listdir(path) if not name.startswith(HIDDEN))
            waiting += (path / name for name in sorted(names, key=natural_order, reverse=True))
        limits.check("files", len(files) + len(others) + len(waiting) + len(seen), folder)
    if others:
        notes.append(f"Not data files, in {folder}: {listing([p.name for p in others], 3)}.")
    return files
