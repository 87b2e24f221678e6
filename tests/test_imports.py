"""Imports run one way and form no circle. Those for types only, or inside functions, count."""

import ast
from graphlib import CycleError, TopologicalSorter
from pathlib import Path

import pytest

ROOT = Path(__file__).parent.parent
PACKAGES = ("device/udelta", "firmware_tools/microdelta_firmware", "host/microdelta")

# For each package, its parts from the bottom up. None imports from a later one.
ORDERS = {
    "": "udelta microdelta_firmware microdelta",
    "microdelta_firmware.": "errors model reference compiler board",
    "microdelta.": "data training quantize storage tasks model fitting importing board cli",
    "microdelta.data.": "limits units cells conventions dataset table text formats reading select",
}


def imported_names(path, module):
    package = module if path.name == "__init__.py" else module.rpartition(".")[0]
    for node in ast.walk(ast.parse(path.read_bytes())):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            base = [package.rsplit(".", node.level - 1)[0]] if node.level else []
            origin = ".".join(filter(None, [*base, node.module]))
            yield from (f"{origin}.{alias.name}" for alias in node.names)


def import_graph(packages):
    """For each module, the modules of these packages that it imports."""
    files = {
        ".".join(path.relative_to(top.parent).with_suffix("").parts).removesuffix(".__init__"): path
        for top in packages
        for path in top.rglob("*.py")
    }
    return {
        module: {
            name if name in files else name.rpartition(".")[0]
            for name in imported_names(path, module)
        }
        & (files.keys() - {module})
        for module, path in files.items()
    }


def circle(graph):
    try:
        TopologicalSorter(graph).prepare()
    except CycleError as error:
        return " <- ".join(error.args[1])
    return None


def upward(graph, prefix, order):
    def level(module):
        part = module.removeprefix(prefix).partition(".")[0]
        return order.index(part) if module.startswith(prefix) and part in order else None

    return [
        f"{module} imports {other}"
        for module, others in graph.items()
        for other in sorted(others)
        if None not in (level(module), level(other)) and level(other) > level(module)
    ]


@pytest.fixture(scope="module")
def graph():
    return import_graph(ROOT / package for package in PACKAGES)


def test_there_is_no_circle(graph):
    assert circle(graph) is None


@pytest.mark.parametrize("prefix", ORDERS)
def test_imports_run_one_way(graph, prefix):
    order = ORDERS[prefix].split()
    assert {prefix + part for part in order} <= graph.keys()
    assert upward(graph, prefix, order) == []


def test_hidden_imports_are_seen(tmp_path):
    (top := tmp_path / "p").mkdir()
    (top / "low.py").write_text("def f():\n    from . import high\n")
    (top / "high.py").write_text("if TYPE_CHECKING:\n    from p.low import f\n")
    found = import_graph([top])
    assert "p.high" in circle(found)
    assert upward(found, "p.", ["low", "high"]) == ["p.low imports p.high"]
