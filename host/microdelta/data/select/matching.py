"""Finding a trained model's columns in other files."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Protocol

from microdelta.data import labels
from microdelta.data.conventions import Conventions
from microdelta.data.dataset import Dataset, Label
from microdelta.data.labels import FILE_NAME, FOLDER_NAME
from microdelta.data.select import ranges, words
from microdelta.data.select.choice import Choice
from microdelta.data.select.names import name_column
from microdelta.data.table import Column, Table, clocks, is_unnamed, listing, rates
from microdelta.data.units import split_name
from microdelta_firmware.errors import MicrodeltaError
from microdelta_firmware.model.network import Network


class Trained(Protocol):
    """What a model says of the data that it takes."""

    network: Network
    inputs: tuple[str, ...]
    targets: tuple[str, ...]
    labels: tuple[Label, ...] | None
    conventions: Conventions


def for_model(table: Table, model: Trained, need_targets: bool | None = True) -> Dataset:
    """The table's rows in the model's order of columns. Labels that it lacks follow its own.

    With `need_targets` None, targets are taken if the table has them.
    """
    dataset = match(table, model, need_targets).dataset()
    return replace(dataset, inputs=tuple(model.inputs), targets=tuple(model.targets))


def match(table: Table, model: Trained, need_targets: bool | None) -> Choice:
    notes: list[str] = []
    known = tuple(model.labels or ())
    conventions = model.conventions
    names = conventions.columns(model.inputs)
    given, spare = _inputs(table, names, model.targets, notes)
    inputs = []
    for name, column in zip(names, given, strict=True):
        conventions.check_unit(name, column.unit, table.title)
        values = conventions.words.get(name)
        inputs += words.as_inputs(column, values)[1] if values else [column]
    for source, rate in (
        zip(table.sources, rates.of_files(table), strict=True) if conventions.rate else ()
    ):
        conventions.check_rate(rate, source.path)
    scaling = model.network.front.reading
    if _is_nameless(table, names) and not conventions.words:
        ranges.check_order(table, inputs, scaling)
    notes += ranges.doubts(inputs, scaling)
    targets = [] if need_targets is False else _targets(table, model.targets, known, given, spare)
    if need_targets and not targets:
        raise MicrodeltaError(
            f"{table.title} has no column {listing(model.targets)}, which holds the right answers. "
            f"Its columns are {listing(table.names)}. Add or rename one, or use "
            "`microdelta predict`, which needs none."
        )
    for name, column in zip(model.targets, targets, strict=False) if not known else ():
        conventions.check_unit(name, column.unit, table.title)
    if targets and targets[0].name != model.targets[0]:
        notes.append(f'The right answers are taken from "{targets[0].name}".')
    split = model.network.front.is_unbroken
    return Choice(table, inputs, targets, bool(known), known, split, notes, conventions)


def _by_name(table: Table, names: Sequence[str]) -> list[Column | None]:
    """A column in another unit is found too, so that the units can be named."""
    return [table.get(name) or table.get(split_name(name)[0]) for name in names]


def _is_nameless(table: Table, names: Sequence[str]) -> bool:
    return all(map(is_unnamed, names)) or not any(column.named for column in table.columns)


def _inputs(
    table: Table, names: Sequence[str], targets: Sequence[str], notes: list[str]
) -> tuple[list[Column], list[Column]]:
    """The input columns and, where they had to be found by position, the columns after them."""
    found = [column for column in _by_name(table, names) if column]
    nameless = _is_nameless(table, names)
    by_name = len(set(found)) == len(names)
    if by_name and not (nameless and any(clocks.role(table, column) for column in found)):
        return found, []
    if nameless:
        measured = [column for column in table.columns if not clocks.role(table, column)]
        for columns in (measured, list(table.columns)):
            if len(columns) in (len(names), len(names) + len(targets)):
                notes.append("There are no names to match, so columns are taken in their order.")
                return columns[: len(names)], columns[len(names) :]
    if by_name:
        return found, []
    lacking = [name for name in names if not _by_name(table, [name])[0]] or list(names)
    raise MicrodeltaError(
        f"{table.title} lacks the model's input{'s' * (len(lacking) > 1)} {listing(lacking)}. "
        f"Its columns are {listing(table.names)}. Give it a header with the model's names."
    )


def _targets(
    table: Table,
    names: Sequence[str],
    known: tuple[Label, ...],
    inputs: list[Column],
    spare: list[Column],
) -> list[Column]:
    found = [column for column in _by_name(table, names) if column and column not in inputs]
    if spare or len(found) == len(names):
        return spare or found
    rest = [c for c in table.columns if c not in inputs and not clocks.role(table, c)]
    if len(rest) == len(names) and (all(map(is_unnamed, names)) or not any(c.named for c in rest)):
        return rest
    if known:
        # Labels are where the known ones turn up. Failing that, they are where they were before.
        places = [name_column(table, origin, known) for origin in (FOLDER_NAME, FILE_NAME)]
        # Another column of numbers may hold a known label by chance; one of text does not.
        by_name = names[0] in (FOLDER_NAME, FILE_NAME)
        places += [column for column in rest if by_name or column.kind == "text"]
        merit = {c: (labels.count_known(c.words, known), c.name == names[0]) for c in places}
        best = max(places, key=merit.__getitem__)
        if any(merit[best]):
            return [best]
    return []
