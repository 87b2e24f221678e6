"""Small data files for tests, and a way to run commands on them."""

import json

import numpy as np
from click.testing import CliRunner

from microdelta.cli import main


def write(path, content):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(content if isinstance(content, bytes) else content.encode())
    return path


def numbers(table):
    """The table's numeric columns, as a list of rows."""
    return np.transpose([c.numbers for c in table.columns if c.kind == "number"]).tolist()


def clusters(labels=("idle", "run", "walk"), rows=90, shift=0.0):
    """Rows (a, b, label) whose labels anyone can tell apart."""
    random = np.random.default_rng(0)
    kinds = np.arange(rows) % len(labels)
    x = np.c_[kinds * 10 + shift, kinds % 2 * -5] + random.normal(0, 0.3, (rows, 2))
    return [(*row, labels[kind]) for row, kind in zip(x.round(2).tolist(), kinds, strict=True)]


def command(*arguments):
    """Run `microdelta`. An exception that would show a traceback fails the test."""
    return CliRunner().invoke(main, list(map(str, arguments)), catch_exceptions=False)


def command_json(*arguments):
    result = command(*arguments, "--json")
    assert result.exit_code == 0, result.stderr
    return json.loads(result.stdout)
