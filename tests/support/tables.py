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


def plant_files(folder):
    """The simulated plant.csv and later.csv that the docs' commands read."""
    for name, shift in (("plant.csv", 0), ("later.csv", 1)):
        lines = ["millis,moisture,temperature,light,state"]
        for row, (a, b, state) in enumerate(clusters(("wet", "dry"), 120, shift), 1):
            lines.append(
                f"{row * 1000},{350 + 26 * a:.0f},{22 + b / 10:.1f},{810 + row % 25},{state}"
            )
        write(folder / name, "\n".join(lines) + "\n")
