"""Which columns of a table an imported network takes."""

from dataclasses import replace

from microdelta.data import Conventions, Dataset, Table
from microdelta.data.select.choice import Choice
from microdelta.data.select.inputs import why_not_input
from microdelta.data.select.selection import Names, choose, listed
from microdelta.data.table import Column, listing
from microdelta.importing.onnx_files.opening import Graph
from microdelta.importing.onnx_files.operators import Scores
from microdelta.importing.onnx_files.tracing import trace
from microdelta_firmware.errors import MicrodeltaError


def select(table: Table, graph: Graph, target: Names, inputs: Names, task: str | None) -> Dataset:
    """As for training, but the network says how many it takes, and none need be a target."""
    named = listed(table, target)
    usable = [c for c in table.columns if c.kind == "number" and not why_not_input(table, c)]
    usable = [column for column in usable if column not in map(table.get, named)]
    chosen = [table.column(name) for name in listed(table, inputs)]
    if not chosen and all(map(table.get, graph.inputs)):
        chosen = [table.column(name) for name in graph.inputs]
    size = len(chosen) or sum(size or len(usable) - 1 for size in graph.inputs.values())
    traced = trace(graph, size)
    outputs = 1 if isinstance(traced, Scores) else len(traced.end)
    if not chosen and len(usable) - size not in ((0,) if named else (0, 1, outputs)):
        raise MicrodeltaError(
            f"{graph.title} takes {size:,} values, and {table.title} has {len(usable):,} columns "
            f"of numbers: {listing([c.name for c in usable])}. Name its inputs with --inputs."
        )
    chosen = chosen or usable[:size]
    rest = [column.name for column in usable if column not in chosen]
    if not named and len(rest) == outputs > 1:
        named = rest
    if not (named or rest or _may_hold_labels(table)):
        units = {column.name: column.unit for column in chosen if column.unit}
        return Choice(table, chosen, [], False, conventions=Conventions(units)).dataset()
    task = task or ("classify" if isinstance(traced, Scores) else None)
    choice = choose(table, named or None, [column.name for column in chosen], task, None)
    return replace(choice, notes=[]).dataset()


def _may_hold_labels(table: Table) -> bool:
    def is_label(column: Column) -> bool:
        return column.kind == "text" or why_not_input(table, column) == "a label"

    folders = {source.path.parent for source in table.sources}
    return any(map(is_label, table.columns)) or (table.from_folder and len(folders) > 1)
