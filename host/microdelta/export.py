"""A model and its runtime as a folder, to copy to a board by hand."""

import json
import os
import shutil
from dataclasses import dataclass
from pathlib import Path

from microdelta.files import write_atomically
from microdelta.storage.contents import Contents
from microdelta_firmware.board.bundle import Bundle, Start, check_name, make_bundle
from microdelta_firmware.board.records import RECORD_FILES
from microdelta_firmware.board.runtime import ENTRY, RUNTIME, compiled_runtime
from microdelta_firmware.board.source import PACKAGE
from microdelta_firmware.board.stock import board_target
from microdelta_firmware.compiler.build import Kernel, build_kernel
from microdelta_firmware.compiler.kernel.missing import Missing
from microdelta_firmware.compiler.targets import Target
from microdelta_firmware.errors import MicrodeltaError
from udelta.layout import SAVED

MANIFEST = "package.json"  # what mip reads


@dataclass(frozen=True)
class Export:
    """What was written."""

    folder: Path
    backend: str
    flash_bytes: int  # of this model and the runtime
    ram_bytes: int  # the heap that the loaded model keeps
    ram_to_load_bytes: int  # the free heap that loading and saving need


def bundle_for(model: Contents, name: str, target: Target) -> Bundle:
    """The files that a board of this target needs for this model."""
    check_name(name)
    return bundle_around(model, name, build_kernel(model.network, target, missing_values(model)))


def bundle_around(model: Contents, name: str, kernel: Kernel) -> Bundle:
    """The same, for a kernel that is already built."""
    stored = model.to_bytes(floats=False)
    start = Start(model.labels, model.state, model.pending)
    words = model.conventions.word_places(model.inputs)
    return make_bundle(name, model.network, kernel, start, stored, model.value_names, words)


def missing_values(model: Contents) -> Missing:
    """What the kernel must refuse: those of `--missing` that are numbers."""
    columns = model.conventions.columns(model.inputs)
    return Missing(
        model.missing_numbers,
        tuple(name not in columns for name in model.inputs) if model.conventions.words else (),
    )


def export(
    model: Contents,
    folder: str | os.PathLike[str],
    *,
    name: str,
    board: str,
    firmware: str | None = None,
) -> Export:
    """Write `folder`/udelta, which belongs in a board's lib folder, and a manifest for mip.

    Other models that were exported to the same folder stay.
    """
    folder = Path(folder)
    _check_folder(folder)
    bundle = bundle_for(model, name, board_target(board, firmware))
    size = write_package(bundle, folder)
    _write_manifest(folder)
    return Export(folder, bundle.record["backend"], size, bundle.held_bytes, bundle.ram_bytes)


def write_package(bundle: Bundle, lib: Path) -> int:
    """Put the runtime and one model into `lib` as a board would hold them. Gives their size."""
    runtime, package = compiled_runtime(), lib / PACKAGE
    _, record = bundle.record_file({})
    model_folder = package / bundle.folder
    files = {
        **{package / runtime.folder / name: data for name, data in runtime.files.items()},
        package / ENTRY: runtime.entry,
        **{model_folder / name: data for name, data in bundle.files.items()},
        # Both slots, so that the copy wins over whichever is newer on the board.
        **{model_folder / name: record for name in RECORD_FILES},
    }
    try:
        for path, data in files.items():
            path.parent.mkdir(parents=True, exist_ok=True)
            write_atomically(path, data)
        for path in package.glob(f"{RUNTIME}*"):
            if path.name != runtime.folder:
                shutil.rmtree(path)
        for path in model_folder.iterdir():
            if path not in files and path.is_file() and not path.name.startswith(SAVED):
                path.unlink()
    except OSError as error:
        raise MicrodeltaError(
            f"Cannot write in {lib}: {error.strerror}. Choose another folder."
        ) from error
    return sum(map(len, files.values()))


def _check_folder(folder: Path) -> None:
    manifest, package = folder / MANIFEST, folder / PACKAGE
    if manifest.exists() and f'"{PACKAGE}/{ENTRY}"'.encode() not in manifest.read_bytes():
        raise MicrodeltaError(f"{manifest} is not from an export. Choose another folder.")
    if any(package.glob("*.py")):
        raise MicrodeltaError(f"{package} is not from an export. Choose another folder.")


def _write_manifest(folder: Path) -> None:
    """mip copies in this order, so a record arrives after the files that it names."""
    files = (path for path in (folder / PACKAGE).rglob("[!.]*") if path.is_file())
    ordered = sorted(files, key=lambda path: (path.name in RECORD_FILES, path.name == ENTRY, path))
    names = [path.relative_to(folder).as_posix() for path in ordered]
    manifest = {"urls": [[name, name] for name in names]}
    write_atomically(folder / MANIFEST, json.dumps(manifest, indent=1).encode())
