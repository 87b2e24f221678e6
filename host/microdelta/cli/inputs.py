"""Reading the data files that a command was given."""

from collections.abc import Sequence
from pathlib import Path

from microdelta import data
from microdelta.cli.output import note, progress
from microdelta.model import Model


def load_table(paths: Sequence[Path], missing: Sequence[str]) -> data.Table:
    with progress("Reading") as advance:
        return data.read(paths, missing=missing, progress=advance)


def load_rows(
    model: Model, paths: Sequence[Path], missing: Sequence[str], need_targets: bool = True
) -> data.Dataset:
    """The files' rows as the model takes them, before any windows are cut."""
    table = load_table(paths, [*model.missing, *missing])
    return explained(data.for_model(table, model, need_targets))


def explained(dataset: data.Dataset) -> data.Dataset:
    for line in dataset.notes:
        note(line)
    return dataset
