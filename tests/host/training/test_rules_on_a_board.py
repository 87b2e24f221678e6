"""What the plain rules train runs, and goes on learning, on real MicroPython."""

import subprocess
import sys

import pytest

import microdelta
from microdelta.pytest_plugin import assert_agree
from support.tasks import blobs, plane


@pytest.mark.parametrize(
    ("task", "rule", "activation", "update", "bits"),
    [
        (blobs, "lms", "hard_unipolar", "incremental", 8),
        (blobs, "lms", "hard_bipolar", "cumulative", 16),
        (plane, "lms", "linear", "cumulative", 16),
        (plane, "delta", "unipolar", "incremental", 16),
        (blobs, "delta", "relu", "cumulative", 8),
        (blobs, "backprop", "bipolar", "incremental", 8),
        (blobs, "backprop", "unipolar", "cumulative", 16),
    ],
)
def test_it_deploys_and_verifies(sim_port, task, rule, activation, update, bits):
    hidden = (5,) if rule == "backprop" else ()
    model = microdelta.train(
        *task(40),
        hidden=hidden,
        rule=rule,
        activation=activation,
        update=update,
        bits=bits,
        epochs=20,
    )
    with microdelta.connect(sim_port) as board:
        board.deploy(model, name="rule")
        found = assert_agree(board, model, *task(30, seed=1), name="rule")
    assert found.rows == 30 and found.learning_steps > 0


def test_a_diverging_command_gives_advice_and_keeps_the_old_model(tmp_path):
    (tmp_path / "rows.csv").write_text(
        "x,y\n" + "".join(f"{i % 7},{i * 0.37}\n" for i in range(30))
    )
    (tmp_path / "model.npz").write_bytes(b"old")
    command = [
        "-m",
        "microdelta",
        "train",
        "rows.csv",
        "-o",
        "model.npz",
        "--rule",
        "lms",
        "--rate",
        "9",
    ]
    done = subprocess.run([sys.executable, *command], cwd=tmp_path, capture_output=True, timeout=60)
    assert done.returncode and b"diverged" in done.stderr and b"Traceback" not in done.stderr
    assert (tmp_path / "model.npz").read_bytes() == b"old"
