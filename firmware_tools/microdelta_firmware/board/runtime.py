"""The `udelta` package, compiled for a board."""

import ast
import functools
import hashlib
import importlib
from dataclasses import dataclass
from importlib import metadata
from pathlib import Path

import udelta
from microdelta_firmware.compiler.micropython.mpy import compile_source
from udelta import ops

PACKAGE = "udelta"  # the folder, in the board's lib folder, that holds all we install
ENTRY = "__init__.mpy"
RUNTIME = "runtime-"

_SOURCES = Path(udelta.__file__).parent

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
_PLAIN = (int, str, bytes)
_APART = ("link", "rig")  # sources whose names begin so are sent only when they are needed
_PUBLIC_PARAMETERS = {"name", "rate", "autosave_s", "min_confidence", "reading", "wanted", "out"}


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


def board_source(*modules: str) -> str:
    """These modules of `udelta`, joined into one, as MicroPython gets them."""
    text = "\n".join((_SOURCES / f"{name}.py").read_text(encoding="utf-8") for name in modules)
    tree = _ForBoard(modules).visit(ast.parse(text))
    return ast.unparse(tree)


def _modules() -> dict[str, tuple[str, ...]]:
    """Each module of the runtime on a board, and its sources."""
    taken = {*_NOT_MODULES, *(source for sources in _JOINED.values() for source in sources)}
    names = sorted(path.stem for path in _SOURCES.glob("*.py") if not path.stem.startswith(_APART))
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
                _number_parameters(function)
    return compile_source(ast.unparse(tree), PACKAGE)


def _number_parameters(function: ast.FunctionDef) -> None:
    """A parameter's name stays on the heap for good, so all but the public ones share a few."""
    names = [each.arg for each in function.args.args if each.arg not in _PUBLIC_PARAMETERS]
    numbered = {name: f"_{index}" for index, name in enumerate(names)}
    for node in ast.walk(function):
        if isinstance(node, ast.Name):
            node.id = numbered.get(node.id, node.id)
        elif isinstance(node, ast.arg):
            node.arg = numbered.get(node.arg, node.arg)


class _ForBoard(ast.NodeTransformer):
    """Takes out what only CPython needs, and puts constants' values in place of their names."""

    def __init__(self, joined: tuple[str, ...]) -> None:
        self._needless = {"typing", "collections.abc", *(f"{PACKAGE}.{name}" for name in joined)}
        self._constants: dict[str, ast.Constant] = {}

    def visit_ImportFrom(self, node: ast.ImportFrom) -> ast.stmt:
        if node.module == PACKAGE:
            node.names = [alias for alias in node.names if alias.name != "ops"]
        elif node.module and node.module.startswith(f"{PACKAGE}.") and self._is_foreign(node):
            source = importlib.import_module(node.module)
            values = {alias.name: getattr(source, alias.name) for alias in node.names}
            plain = {name for name in values if name.isupper() and type(values[name]) in _PLAIN}
            self._constants |= {name: ast.Constant(values[name]) for name in plain}
            node.names = [alias for alias in node.names if alias.name not in plain]
        return ast.Pass() if node.module in self._needless or not node.names else node

    def _is_foreign(self, node: ast.ImportFrom) -> bool:
        """Whether it takes a constant from another module, which has left that out."""
        return node.module not in self._needless and any(a.name.isupper() for a in node.names)

    def visit_ClassDef(self, node: ast.ClassDef) -> ast.AST:
        if node.name == "Part":  # see udelta/model.py
            node.bases = []
        return self.generic_visit(node)

    def visit_Attribute(self, node: ast.Attribute) -> ast.AST:
        if isinstance(node.value, ast.Name) and node.value.id == "ops":
            return ast.Constant(getattr(ops, node.attr))
        return self.generic_visit(node)

    def visit_Assign(self, node: ast.Assign) -> ast.AST:
        name = node.targets[0]
        if (
            isinstance(name, ast.Name)
            and name.id.isupper()
            and isinstance(node.value, ast.Constant)
        ):
            self._constants[name.id] = node.value
            return ast.Pass()
        return self.generic_visit(node)

    def visit_Name(self, node: ast.Name) -> ast.expr:
        return self._constants.get(node.id, node)
