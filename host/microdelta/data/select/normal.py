"""Choosing the columns for a one-class model, which needs no target."""

from microdelta.data.table import Column, Table

ANOMALY = "anomaly"  # the task, and the column that may mark faults with 1


def fault_marks(table: Table, named: list[Column], inputs: list[Column]) -> list[Column]:
    """The column that --target names or else, unless it is an input, the one called `anomaly`."""
    column = table.get(ANOMALY)
    return named or ([column] if column and column not in inputs else [])


def marks_note(marks: list[Column]) -> list[str]:
    faults = int((marks[0].numbers == 1).sum()) if marks else 0
    return [f'Left out {faults:,} rows that "{marks[0].name}" marks as faults.'] if faults else []
