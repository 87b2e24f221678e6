"""Virtual boards that already hold models, and a main.py that uses one."""

import functools
import shutil
import tempfile
from pathlib import Path

import microdelta

from .installed import X, Y, small_model
from .repl import eventually

_scratch = tempfile.TemporaryDirectory()

# Learns five rows, never saves, and counts its starts in a file.
MAIN = f"""
import time, udelta
model = udelta.load("m")
for reading, label in zip({X[:5].tolist()}, {Y["words"][:5].tolist()}):
    model.learn(reading, label)
with open("starts", "a") as file:
    file.write("+")
while True:
    time.sleep_ms(20)
"""


@functools.cache
def _flash_with(kind):
    folder = Path(_scratch.name, kind)
    with microdelta.connect(f"sim:{folder}") as board:
        board.deploy(small_model(kind), "m")
    return folder


def preload(flash, kind="words", main=None):
    """Make `flash` as it is after deploying small_model(kind) as "m"."""
    shutil.copytree(_flash_with(kind), flash)
    if main:
        (flash / "main.py").write_text(main)
    return flash


def await_starts(flash, count):
    eventually(lambda: (flash / "starts").exists() and len((flash / "starts").read_text()) >= count)


def after_learning(rows, kind="words"):
    """What the host's own model is after the first `rows` rows."""
    model = small_model(kind)
    model.learn(X[:rows], Y[kind][:rows])
    return model


def contents(folder):
    return {str(p.relative_to(folder)): p.read_bytes() for p in folder.rglob("*") if p.is_file()}
