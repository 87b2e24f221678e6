"""The host's `push` against a board's."""

import numpy as np
import pytest

import microdelta
from microdelta import MicrodeltaError
from support import streams
from support.installed import small_model

MAIN = """
import udelta
def read(): pass
model = udelta.load("m")
while True:
    print(repr(model.push(read())))
"""


def gestures(rng):
    names = ["circle", "punch"]
    model = microdelta.train(
        *streams.gestures(rng, names, 5), window="file", hidden=(4,), epochs=20
    )
    endless = np.tile(streams.gesture(rng, "shake"), (6, 1))
    return model, streams.with_rest(rng, [*streams.gestures(rng, names, 1)[0], endless], 40)[0]


def one_class(rng):
    """Its running mean goes on from window to window."""
    normal = [1000 * streams.vibration(rng, 0.1, 400)]
    model = microdelta.train(normal, task="anomaly", window=32, hop=8)
    return model, np.round(np.concatenate([normal[0][:100], 1.5 * normal[0][100:200], normal[0]]))


@pytest.mark.parametrize("kind", [gestures, one_class])
def test_both_give_the_same_at_each_reading(kind, tmp_path):
    model, stream = kind(np.random.default_rng(0))
    (tmp_path / "main.py").write_text(MAIN)
    with microdelta.connect("sim") as board:
        board.deploy(model, "m")
        printed = board.run(tmp_path / "main.py", feed={"read": stream}).printed
    assert printed == [repr(model.push(reading)) for reading in stream]
    assert len(set(printed)) > 2


def test_a_model_of_rows_has_no_push():
    with pytest.raises(MicrodeltaError, match="Use predict"):
        small_model("words").push([0] * 5)
