"""What is to be predicted, and whether it is a class or a quantity."""

import re

import numpy as np

from microdelta.data.cells import fold
from microdelta.data.labels import FILE_NAME, FOLDER_NAME
from microdelta.data.select import names
from microdelta.data.select.names import name_column
from microdelta.data.table import Column, Table, clocks, listing
from microdelta.data.table.columns import LABEL_NAMES
from microdelta.data.units import is_unit, split_name
from microdelta_firmware.errors import MicrodeltaError
from microdelta_firmware.model.scaling import Floats

FEW_CLASSES = 10  # whole numbers, of any size
NUMBERED_CLASSES = 50  # whole numbers that count up from 0 or 1
MOST_CODE = 5  # 0, 1 and 2 under "temperature" may stand for cold, warm and hot
NAME_TARGETS = {"file": FILE_NAME, "folder": FOLDER_NAME}
_MEASURE = re.compile(
    r"(?<![a-z])(?:angle|concentration|current|depth|distance|flow|force|height|humidity|length|"
    r"load|mass|ph|pressure|temp|temperature|torque|voltage|volume|weight)$"
)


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


def _is_measured(column: Column) -> bool:
    """Whether its heading shows a quantity. A calibration repeats a few round reference values."""
    if column.unit:  # in the cells, as in "5 kg", it may as well be part of a label
        return bool(split_name(column.name)[1])
    codes = np.nanmin(column.numbers) in (0, 1) and np.nanmax(column.numbers) <= MOST_CODE
    named = (len(column.name) > 1 and is_unit(column.name)) or _MEASURE.search(column.name.lower())
    return bool(named and not codes)


def named_target(table: Table, name: str) -> Column:
    origin = NAME_TARGETS.get(name.removesuffix(" name"))
    if not origin or table.get(name):
        return table.column(name)
    column = name_column(table, origin)
    if len(set(column.words)) > NUMBERED_CLASSES and names.are_takes(column.words):
        raise _only_takes(table, column)
    return column


def default_target(table: Table, inputs: list[Column], task: str | None, windows: bool) -> Column:
    """The last column, unless the files are recordings that carry their label in a name."""
    free = [c for c in table.columns if c not in inputs and not is_remarks(c)]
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
            if len(set(files.words)) == 1 < len(set(folders.words)):  # run1/log.csv, run2/log.csv
                files = folders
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


def other_targets(table: Table, used: list[Column], classify: bool, windows: bool) -> list[str]:
    """A hint for a user whose labels are not in the last column."""
    for column in table.columns:
        text = column.kind == "text" and not classify and not is_remarks(column)
        if column not in used and (text or fold(column.name) in LABEL_NAMES):
            return [f'To predict "{column.name}" instead, name it with --target.']
    if classify:
        return []
    if len(table.sources) > 1:
        return ["If each file holds one class, add --target file."]
    return ["To tell recordings apart instead, give a file for each class."] if windows else []


def _holds_labels(column: Column, windows: bool) -> bool:
    if column.kind != "number":
        return column.kind == "text"
    if fold(column.name) in LABEL_NAMES:
        return True
    # In a recording, a label lasts; a coarse sensor flickers.
    steady = not windows or 0 < np.mean(np.diff(column.numbers) != 0) < 0.1
    return bool(steady) and are_classes(column.numbers)


def classifies(targets: list[Column], task: str | None, notes: list[str], lagged: bool) -> bool:
    column = targets[0]
    for each in targets if task == "regress" or len(targets) > 1 else ():
        if each.kind == "text" and not each.problem and task != "classify":
            asked = "--lags" if lagged else "--task regress" if task else "a second --target"
            raise MicrodeltaError(
                f'The target "{each.name}" holds text, such as "{each.words[0]}", and {asked} is '
                "for quantities. Name a column of numbers with --target, or for classes leave "
                f"that out{', and see the past with --window' * lagged}."
            )
    if len(targets) > 1:
        if task == "classify":
            raise MicrodeltaError("Classes come from one column. Give --target one name.")
        notes.append(f"The targets {listing([c.name for c in targets])} are quantities.")
        return False
    worded = column.kind != "number" or column.worded.sum() == np.isfinite(column.numbers).sum()
    seems = worded or (are_classes(column.numbers, column.name) and not _is_measured(column))
    classify = task == "classify" if task else seems
    if classify and worded and 2 * len(set(column.words)) > max(len(column.numbers), 40):
        raise MicrodeltaError(
            f'Most rows have their own "{column.name}", so it cannot be a class. '
            "Name the column to predict with --target."
        )
    opposite = "regress" if classify else "classify"
    other = "" if task or worded else f" (--task {opposite} overrides this)"
    notes.append(f'The target "{column.name}" is a {"class" if classify else "quantity"}{other}.')
    return classify


def is_remarks(column: Column) -> bool:
    return fold(column.name).removesuffix("s") in ("note", "remark", "comment")
