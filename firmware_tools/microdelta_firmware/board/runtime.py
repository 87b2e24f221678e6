"""The `udelta` package, compiled for a board."""

import ast
import functools
import hashlib
from dataclasses import dataclass
from importlib import metadata

from microdelta_firmware.board.source import PACKAGE, SOURCES, board_source, number_parameters
from microdelta_firmware.compiler.micropython.mpy import compile_source

ENTRY = "__init__.mpy"
RUNTIME = "runtime-"

SHARED_LINK = ("link_frames", "link_calls", "link_files", "link_rows", "link_commands")
_LIVE_LINK = ("live_saving", "live_models", "live_watching", "live_port")

# Sources that are joined into one module on the board. A module costs heap for its name and path
# even once it is dropped, and a block of flash however small it is. Any other is a module alone.
_JOINED = {
    "storage": ("checksum", "layout", "slots", "saved", "saving"),
    "loading": ("undo", "closures", "loading"),
    "polling": (*SHARED_LINK, "taps", *_LIVE_LINK, "polling"),
}
_NOT_MODULES = ("__init__", "ops")
_APART = ("link", "rig")  # sources whose names begin so are sent only when they are needed


@dataclass(frozen=True)
class Runtime:
    entry: bytes  # ENTRY, which works with the runtime of any release
    folder: str  # named by release and content, so a board that has it needs none of `files`
    files: dict[str, bytes]


@functools.cache
def compiled_runtime() -> Runtime:
    """All but the link, as bytecode, which all firmware from 1.20 on accepts."""
    files = {f"{name}.mpy": _compile(*sources) for name, sources in _modules().items()}
    release = "".join(part.zfill(2) for part in metadata.version("microdelta").split(".")[:3])
    content = hashlib.sha256(b"".join(files.values())).hexdigest()[:8]
    return Runtime(_compile("__init__"), f"{RUNTIME}{release}-{content}", files)


def _modules() -> dict[str, tuple[str, ...]]:
    """Each module of the runtime on a board, and its sources."""
    taken = {*_NOT_MODULES, *(source for sources in _JOINED.values() for source in sources)}
    names = sorted(path.stem for path in SOURCES.glob("*.py") if not path.stem.startswith(_APART))
    return {**_JOINED, **{name: (name,) for name in names if name not in taken}}


def _compile(*modules: str) -> bytes:
    # On a board the modules are a sub-package, as firmware 1.20 ignores a changed __path__.
    source = board_source(*modules)
    for home, sources in _JOINED.items():
        for name in sources:
            source = source.replace(f"from {PACKAGE}.{name} ", f"from .{home} ")
            source = source.replace(
                f"from {PACKAGE} import {name}\n", f"from . import {home} as {name}\n"
            )
    tree = ast.parse(source.replace(f"from {PACKAGE}.", "from ."))
    for node in tree.body:
        for function in node.body if isinstance(node, ast.ClassDef) else [node]:
            if isinstance(function, ast.FunctionDef):
                number_parameters(function)
    return compile_source(ast.unparse(tree), PACKAGE)
