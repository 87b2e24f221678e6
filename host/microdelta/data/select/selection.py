"""Choosing the inputs, the target and the task for training."""

import re
from collections.abc import Sequence

import numpy as np

from microdelta.data.cells import fold
from microdelta.data.conventions import Conventions
from microdelta.data.dataset import Dataset
from microdelta.data.labels import FILE_NAME, FOLDER_NAME
from microdelta.data.select import names, words
from microdelta.data.select.choice import Choice
from microdelta.data.select.names import name_column
from microdelta.data.select.normal import ANOMALY, fault_marks, marks_note
from microdelta.data.table import Column, Table, clocks, listing, rates
from microdelta.data.table.columns import LABEL_NAMES
from microdelta_firmware.errors import MicrodeltaError
from microdelta_firmware.model.scaling import Floats

Names = str | Sequence[str] | None

TASKS = ("classify", "regress", ANOMALY)
FEW_CLASSES = 10  # whole numbers, of any size
NUMBERED_CLASSES = 50  # whole numbers that count up from 0 or 1
_WHO = re.compile(
    r"(?<![a-z])(?:id|user|subject|person|participant|operator|name|file|filename|session|run|"
    r"take|trial|batch|split|set|day)(?![a-z])"
)
NAME_TARGETS = {"file": FILE_NAME, "folder": FOLDER_NAME}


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
    targets = [_target(table, name) for name in listed(table, target)]
    if task == ANOMALY:
        targets, classify = fault_marks(table, targets, given), False
        notes += marks_note(targets)
    else:
        targets = targets or [_default_target(table, given, task, window is not None)]
        classify = _classifies(targets, task, notes)
        if target is None:
            notes += _other_targets(table, [*given, *targets], classify, window is not None)
    for column in given:
        if (given + targets).count(column) > 1:
            raise MicrodeltaError(f'"{column.name}" is used twice among --inputs and --target.')
    only_numbers = window is not None or task == ANOMALY
    chosen = given or _default_inputs(table, targets, classify, only_numbers, notes)
    texts = {c: words.as_inputs(c) for c in chosen if words.can_be_input(c) and window is None}
    measured = chosen if classify else chosen + targets
    conventions = Conventions(
        units={column.name: column.unit for column in measured if column.unit},
        rate=None if window is None and not lagged else rates.common(table, notes),
        words={column.name: values for column, (values, _) in texts.items()},
    )
    chosen = [each for c in chosen for each in (texts[c][1] if c in texts else [c])]
    split = lagged or isinstance(window, int)
    return Choice(table, chosen, targets, classify, (), split, notes, conventions)


def check_task(task: str | None) -> None:
    if task not in (None, *TASKS):
        raise MicrodeltaError(f'The task is "classify", "regress" or "anomaly", not {task!r}.')


def are_classes(values: Floats, name: str = "") -> bool:
    """Whether a target of numbers names classes, rather than measuring something."""
    values = values[np.isfinite(values)]
    named = fold(name) in LABEL_NAMES - {"target"}
    if not len(values) or np.any(values != np.round(values)):
        return named and 0 < len(np.unique(values)) <= min(NUMBERED_CLASSES, len(values) / 2)
    distinct = np.unique(values)
    numbered = distinct[0] in (0, 1) and np.ptp(distinct) == len(distinct) - 1
    return named or (
        2 * len(distinct) <= len(values)
        and len(distinct) <= (NUMBERED_CLASSES if numbered else FEW_CLASSES)
    )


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


def _target(table: Table, name: str) -> Column:
    origin = NAME_TARGETS.get(name.removesuffix(" name"))
    if not origin or table.get(name):
        return table.column(name)
    column = name_column(table, origin)
    if len(set(column.words)) > NUMBERED_CLASSES and names.are_takes(column.words):
        raise _only_takes(table, column)
    return column


def _default_target(table: Table, inputs: list[Column], task: str | None, windows: bool) -> Column:
    """The last column, unless the files are recordings that carry their label in a name."""
    free = [c for c in table.columns if c not in inputs and not _is_remarks(c)]
    free = [c for c in free if c.kind != "empty" or c.absent_from or fold(c.name) in LABEL_NAMES]
    # A class_id in a file sorted by class rises, as a counter does.
    last = next(
        (c for c in free[::-1] if not clocks.role(table, c) or are_classes(c.numbers)), None
    )
    if task != "regress" and len(table.sources) > 1 and not (last and _holds_labels(last, windows)):
        folders, files = (name_column(table, origin) for origin in (FOLDER_NAME, FILE_NAME))
        sorted_by_folder = len(set(folders.words)) > 1 and not (
            names.SPLITS.intersection(folders.words) or names.are_takes(folders.words)
        )
        if sorted_by_folder and (windows or task or table.from_folder):
            return folders
        if windows or task or last is None:
            if not names.are_takes(files.words):
                return files
            if task or last is None or _is_a_channel(table, last):
                raise _only_takes(table, files)
    if last is None:
        raise MicrodeltaError("No column is left to predict. Name one with --target.")
    return last


def _is_a_channel(table: Table, column: Column) -> bool:
    """Whether it is one more of a sensor's readings, as az is after ax and ay."""
    measured = [c for c in table.columns if not clocks.role(table, c)]
    kinds = [re.sub(r"(?i)[xyz](?![a-z])|\d", "", each.name) for each in measured]
    alike = kinds.count(kinds[measured.index(column)]) if column in measured else 0
    return alike > 1 or len(measured) < 2 or column.name == "right"


def _only_takes(table: Table, column: Column) -> MicrodeltaError:
    return MicrodeltaError(
        f"The names of these {len(table.sources):,} files only number the takes "
        f"({listing(list(dict.fromkeys(column.words)), 3)}), so each would be a class of its own. "
        "Sort them into a folder for each label, or name the column to predict with --target."
    )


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


def _default_inputs(
    table: Table, targets: list[Column], classify: bool, only_numbers: bool, notes: list[str]
) -> list[Column]:
    reasons = {c: why_not_input(table, c) for c in table.columns if c not in targets}
    for column in reasons:
        if column.kind == "text" and not reasons[column]:
            gives_away = classify and _foretells(column, targets[0])
            reasons[column] = "text" if only_numbers else "a label" if gives_away else None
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
    if role or column.kind == "empty":
        return role or column.kind
    also_measured = {"target", "activity"} if column.kind == "number" else set()
    if fold(column.name) in LABEL_NAMES - also_measured:
        return "a label"
    if column.kind == "text" and not _is_a_setting(column):
        return "text"
    return "mostly missing" if 2 * column.missing > len(table) else None


def _is_a_setting(column: Column) -> bool:
    """Whether a text column says something of each row that a board could know too.

    A few values that come and go do. Who was recorded, or in which batch, does not.
    """
    assert column.codes is not None
    if not column.named or _is_remarks(column) or _WHO.search(fold(column.name)):
        return False
    values = words.count(column)
    if not 1 < values <= min(words.FEW_WORDS, len(column.codes) / 4):
        return False
    spelled = np.unique(column.words, return_inverse=True)[1][column.codes[column.worded]]
    return bool(np.count_nonzero(np.diff(spelled)) >= values)


def _foretells(column: Column, target: Column) -> bool:
    """Whether a text column all but repeats the class, as a kind of failure does for `failed`."""
    rows = np.flatnonzero(column.worded & (target.worded | np.isfinite(target.numbers)))[:100_000]
    (given, values), (wanted, classes) = (words.encode(c, rows, ()) for c in (column, target))
    counts = np.zeros((len(values), len(classes)), np.int64)
    np.add.at(counts, (given, wanted), 1)
    errors = len(rows) - counts.max(axis=1, initial=0).sum()
    return bool(errors <= 0.1 * (len(rows) - counts.sum(axis=0).max(initial=0)))
