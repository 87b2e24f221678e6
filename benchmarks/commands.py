"""Time and memory of whole commands on simulated files: python -m benchmarks.commands"""

import argparse
import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

import numpy as np

TARGETS = "--help 0.3 s; demo 20 s; train on a million rows 30 s and 1,000 MB"
NAMES = [f"s{number}" for number in range(16)]
LABELS = ("idle", "walk", "run", "fall")
CHUNK = 10_000

PLAIN = ",".join(["%.3f"] * len(NAMES)) + ",%s"
PAIRS = ", ".join(f"{name}: %.3fV" for name in NAMES) + ", label: %s"
HEADER = ",".join([*NAMES, "label"])

# name: (header, a row's format, what is done to each chunk of text)
FORMS: dict[str, tuple[str, str, Callable[[str], str]]] = {
    "CSV": (HEADER, PLAIN, str),
    "CSV, 17 digits": (HEADER, PLAIN.replace("%.3f", "%.17g"), str),
    "decimal commas": (HEADER, PLAIN, lambda text: text.replace(",", ";").replace(".", ",")),
    "log with events": (HEADER, PLAIN, lambda text: text.replace("\n", "\nBUTTON\n1.2,\n", 10)),
    "name: value pairs": ("Booting", PAIRS, str),
}


def write(path: Path, form: str, rows: int) -> None:
    header, row_format, change = FORMS[form]
    random = np.random.default_rng(0)
    centres = random.normal(size=(len(LABELS), len(NAMES)))
    with path.open("w") as file:
        file.write(change(header) + "\n")
        for _ in range(rows // CHUNK):
            kinds = random.integers(len(LABELS), size=CHUNK)
            x = 20 * (centres[kinds] + random.normal(size=(CHUNK, len(NAMES))))
            each = zip(x.tolist(), kinds, strict=True)
            file.write(change("".join(row_format % (*r, LABELS[k]) + "\n" for r, k in each)))


def measure(title: str, *arguments: object) -> None:
    started = time.perf_counter()
    command = [sys.executable, "-m", "microdelta", *map(str, arguments)]
    child = subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
    _, status, usage = os.wait4(child.pid, 0)
    if status:
        raise SystemExit(f"{' '.join(command)} failed.")
    seconds, cpu = time.perf_counter() - started, usage.ru_utime + usage.ru_stime
    megabytes = usage.ru_maxrss * (1 if sys.platform == "darwin" else 1024) / 1e6
    print(f"{title:46}{seconds:7.2f}{cpu:7.2f}{megabytes:7.0f}", flush=True)


def learning_rate(rows: int) -> None:
    """`Model.learn` on noisy digits, with the time to compile. Its imports come last, as a child
    process starts with its parent's memory.
    """
    from sklearn.datasets import load_digits

    import microdelta

    X, y = load_digits(return_X_y=True)
    model, random = microdelta.train(X, y), np.random.default_rng(0)
    chosen = random.integers(len(y), size=rows)
    noisy = X[chosen] + random.normal(0, 2, (rows, X.shape[1]))
    started = time.perf_counter()
    model.learn(noisy, y[chosen])
    print(f"{model!r}: {rows / (time.perf_counter() - started):,.0f} rows a second")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rows", type=int, default=1_000_000)
    rows = parser.parse_args().rows
    print(f"Files have 16 columns and a label. Targets: {TARGETS}.")
    print(f"{'':46}{'s':>7}{'CPU s':>7}{'MB':>7}")
    for command in ("--help", "demo"):
        measure(command, command)
    with tempfile.TemporaryDirectory() as folder:
        data, model = Path(folder, "data.csv"), Path(folder, "model.npz")
        for count in (rows // 10, rows):
            write(data, "CSV", count)
            measure(f"train, {count:,} rows, CSV", "train", data, "-o", model)
        measure(f"data, {rows:,} rows, CSV", "data", data)
        for command in ("eval", "predict"):
            measure(f"{command}, {rows:,} rows, CSV", command, model, data)
        measure(f"learn, {rows:,} rows, CSV", "learn", model, data, "-o", Path(folder, "l.npz"))
        measure(f"report, {rows:,} rows, CSV", "report", model, data, "-o", Path(folder, "r.html"))
        for form in list(FORMS)[1:]:
            write(data, form, rows)
            measure(f"train, {rows:,} rows, {form}", "train", data, "-o", model)
    learning_rate(rows // 5)


if __name__ == "__main__":
    main()
