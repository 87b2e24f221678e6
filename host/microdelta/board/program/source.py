"""A program's source: the modules beside it that it imports, and the functions that are fed."""

import ast
from collections.abc import Iterator
from pathlib import Path

from microdelta_firmware.errors import MicrodeltaError

FEED_FUNCTION = "_microdelta_take"  # as in udelta/rig_main.py, which only MicroPython can import

Function = ast.FunctionDef | ast.AsyncFunctionDef


class Source:
    def __init__(self, path: Path) -> None:
        self.path = path
        try:
            self._lines = path.read_text(encoding="utf-8-sig").encode().split(b"\n")
            self._tree = ast.parse(self.text, str(path))
        except OSError as error:
            raise MicrodeltaError(
                f"Cannot open {path}: {error.strerror}. Check its path."
            ) from None
        except (SyntaxError, ValueError) as error:
            raise MicrodeltaError(f"{path} is not valid Python: {error}. Mend it.") from None

    @property
    def text(self) -> bytes:
        return b"\n".join(self._lines)

    def modules(self) -> dict[str, bytes]:
        """The files in its folder that it imports, directly or not, by their path from there."""
        folder, waiting = self.path.parent, [self]
        found: dict[str, bytes] = {}
        while waiting:
            for name in waiting.pop().imports().values():
                top = name.partition(".")[0]
                package = (folder / top / "__init__.py").exists()
                for path in (folder / top).rglob("*.py") if package else folder.glob(f"{top}.py"):
                    if (key := path.relative_to(folder).as_posix()) not in found:
                        waiting.append(Source(path))
                        found[key] = waiting[-1].text
        return found

    def imports(self) -> dict[str, str]:
        """The full name of each thing that it imports, by the name that it has here."""
        found: dict[str, str] = {}
        for node in ast.walk(self._tree):
            if isinstance(node, ast.Import):
                found |= {each.asname or each.name: each.name for each in node.names}
            elif isinstance(node, ast.ImportFrom) and not node.level:
                for each in node.names:
                    name = f"{node.module}.{each.name}"
                    found[name if each.name == "*" else each.asname or each.name] = name
        return found

    def feed(self, name: str) -> str | None:
        """Make the function `name` give its feed's next value, with no line moved.

        For one that is imported, gives its full name, and the board must replace it.
        """
        defined = dict(_functions(self._tree))
        if name in defined:
            self._replace_body(defined[name], f"return {FEED_FUNCTION}('function', {name!r})")
            return None
        first, dot, rest = name.partition(".")
        full = self.imports().get(first, first) + dot + rest
        if "." not in full:
            known = ", ".join(defined) or "none"
            raise MicrodeltaError(
                f"{self.path.name} has no function {name!r} to feed; it defines {known}. Name one "
                'of those, or another module\'s, as in "sensor.read" or "mpu.MPU.read".'
            )
        return full

    def _replace_body(self, function: Function, statement: str) -> None:
        start, column = function.body[0].lineno - 1, function.body[0].col_offset
        self._lines[start] = self._lines[start][:column] + statement.encode()
        for number in range(start + 1, function.end_lineno or 0):
            self._lines[number] = b""


def _functions(node: ast.AST, prefix: str = "") -> Iterator[tuple[str, Function]]:
    for child in ast.iter_child_nodes(node):
        if isinstance(child, Function):
            yield prefix + child.name, child
        inner = f"{child.name}." if isinstance(child, ast.ClassDef) else prefix
        yield from _functions(child, inner)
