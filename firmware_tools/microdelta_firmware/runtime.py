"""The `udelta` package, compiled for a board."""

import ast
import functools
import hashlib
from dataclasses import dataclass
from importlib import metadata
from pathlib import Path

import udelta
from microdelta_firmware.emit.mpy import compile_source
from udelta import ops

PACKAGE = "udelta"  # the folder, in the board's lib folder, that holds all we install
ENTRY = "__init__.mpy"
RUNTIME = "runtime-"

_SOURCES = Path(udelta.__file__).parent
_FOR_ANNOTATIONS = ("typing", "collections.abc")


@dataclass(frozen=True)
class Runtime:
    entry: bytes  # ENTRY, the same in every release
    folder: str  # named by release and content, so a board that has it needs none of `files`
    files: dict[str, bytes]


@functools.cache
def compiled_runtime() -> Runtime:
    """All but the link, as bytecode, which all firmware from 1.20 on accepts."""
    names = sorted(path.stem for path in _SOURCES.glob("*.py"))
    files = {
        f"{name}.mpy": compile_source(board_source(name), PACKAGE)
        for name in names
        if name != "ops" and not name.startswith("link")
    }
    release = ".".join(part.zfill(3) for part in metadata.version("microdelta").split(".")[:3])
    content = hashlib.sha256(b"".join(files.values())).hexdigest()[:8]
    return Runtime(files.pop(ENTRY), f"{RUNTIME}{release}-{content}", files)


def board_source(module: str) -> str:
    """A module's source as MicroPython gets it."""
    tree = ast.parse((_SOURCES / f"{module}.py").read_text(encoding="utf-8"))
    return ast.unparse(_ForBoard().visit(tree))


class _ForBoard(ast.NodeTransformer):
    """Drops imports that only annotations need, and turns `ops.NAME` into its value.

    MicroPython has no `typing`, and a module of constants would cost heap and a look-up per use.
    """

    def visit_ImportFrom(self, node: ast.ImportFrom) -> ast.stmt:
        if node.module in _FOR_ANNOTATIONS or ast.unparse(node) == "from udelta import ops":
            return ast.Pass()
        return node

    def visit_Attribute(self, node: ast.Attribute) -> ast.AST:
        if isinstance(node.value, ast.Name) and node.value.id == "ops":
            return ast.Constant(getattr(ops, node.attr))
        return self.generic_visit(node)
