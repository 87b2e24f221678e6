"""Predicting, learning and verifying on a board."""

from dataclasses import replace

import numpy as np
import pytest

import microdelta
from microdelta import MicrodeltaError
from microdelta.board.rows import smallest_code
from microdelta.pytest_plugin import assert_agree
from microdelta_firmware.reference.learner import Learner
from support import streams
from support.boards_in_use import after_learning, contents
from support.installed import X, Y, small_model


@pytest.mark.parametrize(
    ("values", "code"),
    [
        ([0, 255], "B"),
        ([-128, 127], "b"),
        ([0, 65535], "H"),
        ([-1, 128], "h"),
        ([-1, 32768], "f"),
        ([1, 0.5], "f"),
        ([1, np.inf], "f"),
    ],
)
def test_rows_travel_in_the_smallest_exact_type(values, code):
    assert smallest_code(np.array(values, float)) == code


def test_every_type_of_row_gives_the_hosts_answers(board):
    model = small_model("words")
    for rows in (abs(X), X, abs(X) * 600, X * 300, X * 1e37, X / 7, X[:0], X[0]):
        assert list(board.predict(model, rows)) == list(model.predict(rows))


def test_learning_every_third_row_of_a_regression_equals_the_hosts(board):
    model, twin = small_model("level"), small_model("level")
    board.deploy(model, "level")
    found = board.learn(model, X[:50], Y["level"][:50] + 9, every=3)
    assert np.array_equal(found, twin.learn(X[:50], Y["level"][:50] + 9, every=3))
    assert board.pull("level").to_bytes() == twin.to_bytes()


def test_replies_far_longer_than_their_rows(board):
    x = np.arange(200)[:, None]
    model = microdelta.train(x, x * np.arange(1, 91), hidden=(2,), epochs=1, learn="none")
    board.deploy(model, "wide")
    assert np.array_equal(board.predict(model, x), model.predict(x))


def test_recordings_are_sent_whole(board):
    recordings, labels = streams.gestures(np.random.default_rng(0), list(streams.SHAPES)[:2], 6)
    model = microdelta.train(recordings, labels, window="file", hidden=(4,), epochs=2)
    board.deploy(model, "moves")
    assert assert_agree(board, model, recordings, labels).learning_steps == 12
    assert board.bench(model).push_us > 0


def test_labels_that_the_board_has_added_count_against_its_spares(board, flash):
    model = small_model("words")
    board.learn(model, X[:2], ["one", "two"])
    board.learn(model, X[:2], ["TWO", "air"])
    before = contents(flash)
    with pytest.raises(MicrodeltaError, match="No spare output"):
        board.learn(model, X[:2], ["air", "three"])
    assert contents(flash) == before
    assert board.pull("m").labels[3:] == ("one", "two")


def test_verify_and_bench_start_from_what_was_learned_and_leave_it(board, flash):
    model = small_model("words")
    board.learn(model, X[:60], Y["words"][60:120])
    before, answers = contents(flash), board.predict(model, X)
    assert list(answers) != list(model.predict(X))
    assert board.verify(model, X, np.full(len(X), "unheard of")).mismatches == 0
    assert board.bench(model).learn_us > 0
    assert list(board.predict(model, X)) == list(answers)
    board.close()
    assert contents(flash) == before


def test_verify_sees_one_step_of_confidence_and_one_bit_of_state(board, monkeypatch):
    model, confidence, state = small_model("words"), microdelta.Model.confidence, Learner.state
    with monkeypatch.context() as patch:
        patch.setattr(microdelta.Model, "confidence", lambda *a: confidence(*a) + 2**-14)
        with pytest.raises(AssertionError, match=r"differ 7 times.*row 1: the board gives"):
            assert_agree(board, model, X[:7])
    flipped = property(lambda self: (s := state.fget(self))[:-1] + bytes([s[-1] ^ 1]))
    monkeypatch.setattr(Learner, "state", flipped)
    assert "weights differ" in board.verify(model, X[:7]).first_mismatch


def test_the_model_given_must_be_the_boards(board):
    for other in (
        small_model("digits"),
        after_learning(2),
        replace(small_model("words"), labels=tuple("abc")),
    ):
        for act in (board.predict, board.verify):
            with pytest.raises(MicrodeltaError, match=r"'m' is not the model given.*deploy"):
                act(other, X, name="m")
    with pytest.raises(MicrodeltaError, match="no model 'n'; it has 'm'"):
        board.bench(small_model("words"), name="n")
    board.learn(small_model("words"), X[:2], Y["words"][:2])
    assert board.verify(after_learning(2), X[:5]).mismatches == 0


def test_misuse_is_refused_in_words(board):
    with pytest.raises(MicrodeltaError, match="Give a Model"):
        board.deploy("gas.npz")
    with pytest.raises(MicrodeltaError, match="cannot learn"):
        board.learn(small_model("frozen"), X, Y["frozen"])
    with pytest.raises(MicrodeltaError, match="no backend 'gpu'"):
        microdelta.connect("sim", backend="gpu")
    board.close()
    with pytest.raises(MicrodeltaError, match="closed"):
        board.status()


@pytest.mark.parametrize("steps", [2.5, "9", -1])
def test_verify_takes_a_whole_number_of_steps(board, steps):
    with pytest.raises(MicrodeltaError, match="whole number"):
        board.verify(small_model("words"), X, steps=steps)
