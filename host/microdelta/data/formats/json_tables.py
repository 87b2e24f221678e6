"""A JSON file that is one table: a list of rows, or a list for each column."""

import csv
import io
import json
from pathlib import Path
from typing import Any

from microdelta.data import limits


def as_csv(path: Path, content: bytes) -> bytes | None:
    """None for any other file. A log with an object on each line is read as text."""
    if path.suffix.lower() != ".json":
        return None
    limits.check("bytes of JSON", len(content), path)
    try:
        value = json.loads(content)
    except (ValueError, RecursionError):
        return None
    text = io.StringIO()
    csv.writer(text, delimiter="\t", lineterminator="\n").writerows(_rows(value, path))
    return text.getvalue().encode(errors="replace") or None


def _rows(value: Any, path: Path) -> list[Any]:
    if isinstance(value, dict):
        lists = {name: each for name, each in value.items() if isinstance(each, list) and each}
        if len(lists) == 1 and isinstance((only := next(iter(lists.values())))[0], dict | list):
            return _rows(only, path)  # {"device": "a", "readings": [...]}
        if len(set(map(len, lists.values()))) != 1:
            return []
        return [list(lists), *zip(*lists.values(), strict=True)]
    if not isinstance(value, list):
        return []
    if not all(isinstance(row, dict) for row in value):
        return [row if isinstance(row, list) else [row] for row in value]
    names = list(dict.fromkeys(name for row in value for name in row))
    limits.check_table(len(value), len(names), path)
    return [names, *([row.get(name) for name in names] for row in value)]
