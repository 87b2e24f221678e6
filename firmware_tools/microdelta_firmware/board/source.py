"""From `udelta`'s typed Python to the leaner source that a board's modules are compiled from."""

import ast
import importlib
from pathlib import Path

import udelta
from udelta import ops

PACKAGE = "udelta"  # the folder, in the board's lib folder, that holds all we install
SOURCES = Path(udelta.__file__).parent

_PLAIN = (int, str, bytes)
_PUBLIC_PARAMETERS = {"name", "rate", "autosave_s", "min_confidence", "reading", "wanted", "out"}


def board_source(*modules: str) -> str:
    """These modules of `udelta`, joined into one, as MicroPython gets them."""
    text = "\n".join((SOURCES / f"{name}.py").read_text(encoding="utf-8") for name in modules)
    tree = _ForBoard(modules).visit(ast.parse(text))
    return ast.unparse(tree)


def number_parameters(function: ast.FunctionDef) -> None:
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
