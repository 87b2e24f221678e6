"""Choosing the inputs, the target and the task for training."""

from collections.abc import Sequence

from microdelta.data.conventions import Conventions
from microdelta.data.dataset import Dataset
from microdelta.data.select import words
from microdelta.data.select.choice import Choice
from microdelta.data.select.inputs import default_inputs
from microdelta.data.select.normal import ANOMALY, fault_marks, marks_note
from microdelta.data.select.targets import classifies, default_target, named_target, other_targets
from microdelta.data.table import Table, rates
from microdelta_firmware.errors import MicrodeltaError

Names = str | Sequence[str] | None

TASKS = ("classify", "regress", ANOMALY)


def select(
    table: Table,
    *,
    target: Names = None,
    inputs: Names = None,
    task: str | None = None,
    window: int | str | None = None,
    lags: int | None = None,
) -> Dataset:
    """The rows to train on. `Dataset.notes` tells each thing that was decided.

    `target` and `inputs` are lists of names, or names between commas. The target may also be
    "file" or "folder", for labels in those names. `window` and `lags` are as training will use
    them.
    """
    return choose(
        table, target, inputs, task or ("regress" if lags else None), window, bool(lags)
    ).dataset()


def choose(
    table: Table,
    target: Names,
    inputs: Names,
    task: str | None,
    window: int | str | None,
    lagged: bool = False,
) -> Choice:
    check_task(task)
    notes: list[str] = []
    given = [table.column(name) for name in listed(table, inputs)]
    targets = [named_target(table, name) for name in listed(table, target)]
    if task == ANOMALY:
        targets, classify = fault_marks(table, targets, given), False
        notes += marks_note(targets)
    else:
        targets = targets or [default_target(table, given, task, window is not None)]
        classify = classifies(targets, task, notes, lagged)
        if target is None and not lagged:
            notes += other_targets(table, [*given, *targets], classify, window is not None)
    for column in given:
        if (given + targets).count(column) > 1:
            raise MicrodeltaError(f'"{column.name}" is used twice among --inputs and --target.')
    over_time = window is not None or lagged
    only_numbers = over_time or task == ANOMALY
    chosen = given or default_inputs(table, targets, classify, only_numbers, notes)
    texts = {c: words.as_inputs(c) for c in chosen if words.can_be_input(c) and not over_time}
    measured = chosen if classify else chosen + targets
    conventions = Conventions(
        units={column.name: column.unit for column in measured if column.unit},
        rate=rates.common(table, notes) if over_time else None,
        words={column.name: values for column, (values, _) in texts.items()},
    )
    chosen = [each for c in chosen for each in (texts[c][1] if c in texts else [c])]
    split = lagged or isinstance(window, int)
    return Choice(table, chosen, targets, classify, (), split, notes, conventions)


def check_task(task: str | None) -> None:
    if task not in (None, *TASKS):
        raise MicrodeltaError(f'The task is "classify", "regress" or "anomaly", not {task!r}.')


def listed(table: Table, given: Names) -> list[str]:
    if not isinstance(given, str):
        return list(given or ())
    # A column's own name may hold a comma: take the longest run of pieces that is one.
    pieces, found = given.split(","), []
    while pieces:
        runs = range(min(len(pieces), 8), 0, -1)
        size = next((n for n in runs if table.get(",".join(pieces[:n]))), 1)
        found.append(",".join(pieces[:size]).strip())
        del pieces[:size]
    return [name for name in found if name]
