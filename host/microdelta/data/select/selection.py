"""Choosing the inputs, the target and the task for training."""

from collections.abc import Sequence

import numpy as np

from microdelta.data.cells import fold
from microdelta.data.dataset import Dataset
from microdelta.data.labels import FILE_NAME, FOLDER_NAME
from microdelta.data.select.choice import Choice, name_column
from microdelta.data.table import Column, Table, clocks, listing
from microdelta.data.text.header import LABEL_NAMES
from microdelta_firmware.errors import MicrodeltaError
from microdelta_firmware.model.scaling import Floats

Names = str | Sequence[str] | None

TASKS = ("classify", "regress")
FEW_CLASSES = 10  # whole numbers, of any size
NUMBERED_CLASSES = 50  # whole numbers that count up from 0 or 1
NAME_TARGETS = {"file": FILE_NAME, "folder": FOLDER_NAME}


def select(
    table: Table,
    *,
    target: Names = None,
    inputs: Names = None,
    task: str | None = None,
    window: int | str | None = None,
) -> Dataset:
    """The rows to train on. `Dataset.notes` tells each thing that was decided.

    `target` and `inputs` are lists of names, or names between commas. The target may also be
    "file" or "folder", for labels in those names. `window` is the one that training will use.
    """
    return choose(table, target, inputs, task, window).dataset()


def choose(
    table: Table, target: Names, inputs: Names, task: str | None, window: int | str | None
) -> Choice:
    check_task(task)
    notes: list[str] = []
    given = [table.column(name) for name in _names(table, inputs)]
    targets = [_target(table, name) for name in _names(table, target)]
    targets = targets or [_default_target(table, given, task, window is not None)]
    for column in given:
        if (given + targets).count(column) > 1:
            raise MicrodeltaError(f'"{column.name}" is used twice among --inputs and --target.')
    classify = _classifies(targets, task, notes)
    if target is None:
        notes += _other_targets(table, [*given, *targets], classify, window is not None)
    chosen = given or _default_inputs(table, targets, notes)
    return Choice(table, chosen, targets, classify, (), isinstance(window, int), notes)


def check_task(task: str | None) -> None:
    if task not in (None, *TASKS):
        raise MicrodeltaError(f'The task is "classify" or "regress", not {task!r}.')


def are_classes(values: Floats, name: str = "") -> bool:
    """Whether a target of numbers names classes, rather than measuring something."""
    values = values[np.isfinite(values)]
    if not len(values) or np.any(values != np.round(values)):
        return False
    distinct = np.unique(values)
    numbered = distinct[0] in (0, 1) and np.ptp(distinct) == len(distinct) - 1
    return fold(name) in LABEL_NAMES - {"target"} or (
        2 * len(distinct) <= len(values)
        and len(distinct) <= (NUMBERED_CLASSES if numbered else FEW_CLASSES)
    )


def _names(table: Table, names: Names) -> list[str]:
    if not isinstance(names, str):
        return list(names or ())
    # A column's own name may hold a comma: take the longest run of pieces that is one.
    pieces, found = names.split(","), []
    while pieces:
        runs = range(min(len(pieces), 8), 0, -1)
        size = next((n for n in runs if table.get(",".join(pieces[:n]))), 1)
        found.append(",".join(pieces[:size]).strip())
        del pieces[:size]
    return [name for name in found if name]


def _target(table: Table, name: str) -> Column:
    origin = NAME_TARGETS.get(name.removesuffix(" name"))
    return name_column(table, origin) if origin and not table.get(name) else table.column(name)


def _default_target(table: Table, inputs: list[Column], task: str | None, windows: bool) -> Column:
    """The last column, unless the files are recordings that carry their label in a name."""
    free = (c for c in reversed(table.columns) if c not in inputs and not _is_remarks(c))
    # A class_id in a file sorted by class rises, as a counter does.
    last = next((c for c in free if not clocks.role(table, c) or are_classes(c.numbers)), None)
    if task != "regress" and len(table.sources) > 1 and not (last and _holds_labels(last, windows)):
        folders = name_column(table, FOLDER_NAME)
        sorted_by_folder = len(set(folders.words)) > 1 and not set(folders.words) & {
            "train",
            "test",
        }
        if sorted_by_folder and (windows or task or table.from_folder):
            return folders
        if windows or task or last is None:
            return name_column(table, FILE_NAME)
    if last is None:
        raise MicrodeltaError("No column is left to predict. Name one with --target.")
    return last


def _other_targets(table: Table, used: list[Column], classify: bool, windows: bool) -> list[str]:
    """A hint for a user whose labels are not in the last column."""
    for column in table.columns:
        text = column.kind == "text" and not classify and not _is_remarks(column)
        if column not in used and (text or fold(column.name) in LABEL_NAMES):
            return [f'To predict "{column.name}" instead, name it with --target.']
    if classify:
        return []
    if len(table.sources) > 1:
        return ["If each file holds one class, add --target file."]
    return ["To tell recordings apart instead, give a file for each class."] if windows else []


def _is_remarks(column: Column) -> bool:
    return fold(column.name).removesuffix("s") in ("note", "remark", "comment")


def _holds_labels(column: Column, windows: bool) -> bool:
    if column.kind != "number":
        return column.kind == "text"
    if fold(column.name) in LABEL_NAMES:
        return True
    # In a recording, a label lasts; a coarse sensor flickers.
    steady = not windows or 0 < np.mean(np.diff(column.numbers) != 0) < 0.1
    return bool(steady) and are_classes(column.numbers)


def _classifies(targets: list[Column], task: str | None, notes: list[str]) -> bool:
    column = targets[0]
    if len(targets) > 1:
        if task == "classify":
            raise MicrodeltaError("Classes come from one column. Give --target one name.")
        notes.append(f"The targets {listing([c.name for c in targets])} are quantities.")
        return False
    words = column.kind != "number" or column.worded.sum() == np.isfinite(column.numbers).sum()
    classify = task == "classify" if task else words or are_classes(column.numbers, column.name)
    if classify and words and 2 * len(set(column.words)) > max(len(column.numbers), 40):
        raise MicrodeltaError(
            f'Most rows have their own "{column.name}", so it cannot be a class. '
            "Name the column to predict with --target."
        )
    other = "" if task or words else f" (--task {TASKS[classify]} overrides this)"
    notes.append(f'The target "{column.name}" is a {"class" if classify else "quantity"}{other}.')
    return classify


def _default_inputs(table: Table, targets: list[Column], notes: list[str]) -> list[Column]:
    reasons = {c: why_not_input(table, c) for c in table.columns if c not in targets}
    inputs = [column for column, reason in reasons.items() if reason is None]
    if not inputs:  # a sweep of one value looks like a counter
        inputs = [c for c, why in reasons.items() if why == clocks.COUNTER or not c.named][-1:]
    if not inputs:
        found = listing([f"{column.name} ({reason})" for column, reason in reasons.items()])
        raise MicrodeltaError(
            f"{table.title} has no column of readings beside the target"
            + (f": {found}. Name the inputs with --inputs." if found else ".")
        )
    unused = [f"{c.name} ({reason})" for c, reason in reasons.items() if c not in inputs]
    if unused:
        notes.append(f"Not inputs, unless --inputs names them: {listing(unused)}.")
    return inputs


def why_not_input(table: Table, column: Column) -> str | None:
    """Why a column is no input by default, or None if it is one."""
    role = clocks.role(table, column)
    if role or column.kind != "number":
        return role or column.kind
    if fold(column.name) in LABEL_NAMES - {"target", "activity"}:
        return "a label"
    return "mostly missing" if 2 * column.missing > len(table) else None
