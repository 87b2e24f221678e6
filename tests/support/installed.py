"""Small trained models, and getting them onto a board without the link."""

import ast
import functools
import tempfile
from binascii import b2a_base64
from pathlib import Path

import numpy as np

import microdelta
from microdelta.export import bundle_for, write_package
from microdelta_firmware.board.virtual.sim import sim_board
from microdelta_firmware.compiler.targets import choose_target

from .repl import run

POWER_CUTS = Path(__file__).with_name("power_cuts_board.py").read_text()

_random = np.random.default_rng(0)
X = _random.integers(-100, 100, (240, 5))
CLASS = X[:, :3].argmax(axis=1)
Y = {
    "words": np.array(["ethanol", "Äther", "air"])[CLASS],
    "digits": CLASS + 7,
    "frozen": np.array(["a", "b", "c"])[CLASS],
    "level": X @ [0.5, -0.25, 0.1, 0, 0],
    "pair": X[:, :2] * 0.5 + X[:, 2:4] * 0.25,
}


@functools.cache
def _trained(kind):
    options = {"learn": "none"} if kind == "frozen" else {}
    if kind in ("words", "digits"):
        options["spare_classes"] = 2
    return microdelta.train(X, Y[kind], hidden=(6,), epochs=30, **options).to_bytes()


def small_model(kind):
    """A new copy of the model that was trained on X and Y[kind]."""
    return microdelta.Model.from_bytes(_trained(kind))


@functools.cache
def small_bundle(kind, mpy, backend=None):
    return bundle_for(small_model(kind), kind, choose_target(mpy, backend))


def board_mpy(port):
    return int(run(port, "import sys; print(sys.implementation._mpy)"))


def install(port, *bundles, lib="/lib"):
    """Copy the runtime and models through the REPL, and soft-reset the board."""
    with tempfile.TemporaryDirectory() as folder:
        for bundle in bundles:
            write_package(bundle, Path(folder))
        copy_to_board(port, Path(folder), lib)
    run(port, "", soft_reset=True)


def copy_to_board(port, folder, place):
    """In batches: each call takes its time, and a board has little RAM."""
    batches = [_COPIER]
    for path in [folder, *sorted(folder.rglob("*"))]:
        content = b"" if path.is_dir() else path.read_bytes()
        for start in range(0, len(content) or 1, _PIECE):
            piece = None if path.is_dir() else b2a_base64(content[start : start + _PIECE])
            line = f"put({str(place / path.relative_to(folder))!r}, {piece!r}, {start})\n"
            if len(batches[-1]) + len(line) > 2 * _PIECE:
                batches.append("")
            batches[-1] += line
    for code in batches:
        run(port, code)


_PIECE = 8192  # bytes
_COPIER = """
import binascii, os
def put(path, content, start):
    if content is not None:
        with open(path, "ab" if start else "wb") as file:
            file.write(binascii.a2b_base64(content))
    else:
        try:
            os.mkdir(path)
        except OSError:
            pass
"""


def install_on_sim(flash, *kinds, backend=None):
    """Put small models straight into a virtual board's flash, built for this laptop's core."""
    for kind in kinds:
        write_package(small_bundle(kind, _sim_mpy(), backend), flash / "lib")


@functools.cache
def _sim_mpy():
    with tempfile.TemporaryDirectory() as flash, sim_board(Path(flash)) as port:
        return board_mpy(port)


def ask(port, expression):
    """The value of an expression on the board."""
    return ast.literal_eval(run(port, f"print(repr(({expression})))").splitlines()[-1])


def refusal(port, statement):
    """ "Type: message" of the exception that a statement raises on the board."""
    caught = "print(type(error).__name__ + ':', error)"
    return run(port, f"try:\n {statement}\nexcept Exception as error:\n {caught}").strip()


def survey_power_cuts(port, system, name, reading):
    """{(action, tear): {outcome: count}} for a model on the virtual board."""
    run(port, POWER_CUTS, soft_reset=True)
    return ast.literal_eval(run(port, f"print(survey{system, name, reading})", timeout=1800))
