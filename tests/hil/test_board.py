"""The whole job on a board. It leaves nothing there but the runtime."""

import numpy as np
import pytest

from microdelta.pytest_plugin import assert_agree
from support.installed import X, Y, small_model

NAME = "microdelta-hil-test"


@pytest.fixture
def deployed(board, microdelta_backend):
    def deploy(model):
        done = board.deploy(model, NAME, force=True)
        assert microdelta_backend in (None, done.backend)
        return model

    yield deploy
    board.remove(NAME)


def test_a_classifier_predicts_learns_a_new_label_and_comes_back(board, deployed):
    model = deployed(small_model("words"))
    assert assert_agree(board, model, X[:40], Y["words"][:40], steps=10).learning_steps == 10

    labels = np.where(np.arange(24) % 4, Y["words"][:24].astype(object), "новый")
    twin = small_model("words")
    assert list(board.learn(model, X[:24], labels)) == list(twin.learn(X[:24], labels))
    assert board.pull(NAME).to_bytes() == twin.to_bytes()
    assert board.deploy(model, NAME).steps == 24


def test_a_regression_agrees_on_floats(board, deployed):
    model = deployed(small_model("pair"))
    readings = X[:20] * [1, 0.37, 1e-3, 1e6, -1]
    assert assert_agree(board, model, readings, Y["pair"][:20]).learning_steps == 20
