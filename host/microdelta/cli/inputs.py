"""Reading the data files that a command was given."""

from collections.abc import Sequence
from pathlib import Path

from microdelta import data
from microdelta.cli.output import note, progress
from microdelta.model import Model


def load_table(paths: Sequence[Path], missing: Sequence[str]) -> data.Table:
    with progress("Reading") as advance:
        return data.read(paths, missing=missing, progress=advance)


def load_samples(
    model: Model, paths: Sequence[Path], missing: Sequence[str], need_targets: bool | None = True
) -> data.Dataset:
    """The files as the model takes them: rows or, for a window model, windows."""
    if need_targets and not model.task.TAKES_ANSWERS:
        need_targets = None
    dataset = data.for_model(load_table(paths, [*model.missing, *missing]), model, need_targets)
    return explained(model.feed.samples(dataset))


def explained(dataset: data.Dataset) -> data.Dataset:
    for line in dataset.notes:
        note(line)
    return dataset
