"""What the plain rules train runs, and goes on learning, on real MicroPython."""

import pytest

import microdelta
from microdelta.pytest_plugin import assert_agree
from support.tables import command, write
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
    rows = "x,y\n" + "".join(f"{i % 7},{i * 0.37}\n" for i in range(30))
    arguments = "train", write(tmp_path / "rows.csv", rows), "-o", tmp_path / "model.npz"
    command(*arguments, "--epochs", 1)
    old = (tmp_path / "model.npz").read_bytes()
    result = command(*arguments, "--rule", "lms", "--rate", 9)
    assert result.exit_code == 1 and "diverged" in result.stderr and "Try --rate" in result.stderr
    assert (tmp_path / "model.npz").read_bytes() == old
