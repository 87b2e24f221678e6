"""What a model's training files said of its readings holds on the board too."""

import functools
from dataclasses import replace

import numpy as np
import pytest

import microdelta
from microdelta.export import bundle_for, write_package
from microdelta_firmware.compiler.targets import choose_target
from support.boards import power_on
from support.installed import X, ask, board_mpy, install, refusal, small_model
from support.repl import run

KINDS = np.array(["L", "M", "H"])[np.arange(len(X)) % 3]
ROWS = [[kind, row[0]] for kind, row in zip(KINDS.tolist(), X.tolist(), strict=True)]


@functools.cache
def worded():
    """Its answers are truth values, and 0 stands for no reading."""
    y = [str(kind == "H" or value > 50) for kind, value in ROWS]
    return replace(microdelta.train(ROWS, y, hidden=(6,), epochs=60), missing=("0", "n/a"))


def load(port, model, flash=None, backend=None):
    bundle = bundle_for(model, "m", choose_target(board_mpy(port), backend))
    write_package(bundle, flash / "lib") if flash else install(port, bundle)
    run(port, "import udelta\nfrom array import array\nm = udelta.load('m')", soft_reset=True)


@pytest.mark.parametrize("board", ["sim", "m0"])
def test_words_are_read_and_truth_values_answered(tmp_path, board):
    host, rows = replace(worded()), [row for row in ROWS[:20] if row[1]]
    with power_on(board, tmp_path) as port:
        load(port, host, tmp_path if board == "sim" else None)
        found = ask(port, f"[m.predict(row) for row in {rows}]")
        assert repr(found) == repr(host.predict(rows).tolist()) and False in found
        run(port, "m.learn((' h', 7), 0); m.learn(['L', 90], 'TRUE'); m.learn(('M', 1), False)")
        host.learn([("H", 7), ("L", 90), ("M", 1)], [False, True, False])
        assert ask(port, "bytes(m._state), repr(m.labels)") == (host.state, "[False, True]")
        assert "new label 'off'" in refusal(port, "m.learn(('L', 7), 'off')")
        assert "is one of ['H', 'L', 'M'], not 'X'" in refusal(port, "m.predict(('X', 7))")
        assert "must have 2 values, not 3" in refusal(port, "m.predict(('L', 7, 1))")
        assert "--missing" in refusal(port, "m.predict(('L', 0))")


@pytest.mark.parametrize("backend", [None, "bytecode"])
def test_a_missing_value_is_refused_as_a_reading_and_as_a_target(sim_port, tmp_path, backend):
    host = replace(small_model("level"), missing=("-200", "0", "0.1"))
    load(sim_port, host, tmp_path / "flash", backend)
    rows = ["[1, 2, 3, 4, -200]", "(0.1, 2, 3, 4, 5)", "[1, -0.0, 3, 4, 5]"]
    rows += [f"array({code!r}, [1, 2, -200, 4, 5])" for code in "hifd"] + ["b'12\\x0045'"]
    for call in [f"predict({row})" for row in rows] + [f"learn({rows[0]}, 1)"]:
        assert "The reading holds a value that training" in refusal(sim_port, f"m.{call}"), call
    assert "The target holds" in refusal(sim_port, "m.learn([1, 2, 3, 4, 5], -200)")
    for row in ([1, 2, 3, 4, -200], (0.1, 2, 3, 4, 5), [1, -0.0, 3, 4, 5]):
        with pytest.raises(microdelta.MicrodeltaError, match="X holds"):
            host.predict([row])
    with pytest.raises(microdelta.MicrodeltaError, match="y holds -200"):
        host.learn([[1, 2, 3, 4, 5]], [-200])
    near = [-199, -201, 200, 0.125, 1]
    assert ask(sim_port, f"m.steps, m.predict({near})") == (0, host.predict([near])[0])
