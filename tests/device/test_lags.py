"""The history of a model with lags, on real MicroPython against the host."""

import numpy as np
import pytest

from microdelta.export import bundle_for
from microdelta_firmware.compiler.targets import choose_target
from support.boards import power_on
from support.installed import ask, board_mpy, install, refusal
from support.plants import plant, plant_model
from support.repl import run

U, Y = (np.float32(each) for each in plant(24, seed=1))

PROGRAM = f"""
import micropython, udelta
from array import array
model = udelta.load("plant")
def rows(packed):  # not as text, which a board does not always read to the nearest float
    return [array("f", packed[at : at + 4]) for at in range(0, len(packed), 4)]
readings, measured = rows({U.tobytes()}), rows({Y.tobytes()})
out = array("f", [0])
def follow(after):
    found = [array("f", [0]) for _ in readings]
    model.restart()
    if model.backend != "bytecode":  # which makes a float of each value
        micropython.heap_lock()
    try:
        for row in range(len(readings)):
            model.predict_into(readings[row], found[row])
            after(row)
    finally:
        if model.backend != "bytecode":
            micropython.heap_unlock()
    return b"".join(bytes(each) for each in found)
"""


@pytest.fixture(params=[("m0", None), ("m3", "bytecode")], ids=str)
def port(request, tmp_path):
    board, backend = request.param
    with power_on(board, tmp_path / "flash") as port:
        install(port, bundle_for(plant_model(), "plant", choose_target(board_mpy(port), backend)))
        run(port, PROGRAM)
        yield port


def follow(port, after):
    return np.frombuffer(ask(port, f"follow(lambda row: {after})"), np.float32)


def test_a_board_runs_on_its_own_or_on_measured_outputs_and_learns(port):
    model = plant_model()
    free, ahead = model.predict(U), model.predict(model.feed.measured(U, Y))
    assert not np.array_equal(free, ahead)
    assert np.array_equal(follow(port, "None"), free)
    assert np.array_equal(follow(port, "model.observe(measured[row])"), ahead)

    # Its own output, given back as measured, changes nothing. Nor does a refusal or a whole row.
    run(port, "model.restart()\nfor u in readings[:-1]: model.observe(model.predict(u))")
    assert "NaN" in refusal(port, "model.observe(float('nan'))")
    assert "NaN" in refusal(port, "model.predict([float('nan')])")
    assert "1 values, not 2" in refusal(port, "model.predict([1, 2])")
    run(port, "model.predict([1, 1, 1, 20, 20])\nmodel.predict_into(readings[-1], out)")
    assert ask(port, "bytes(out)") == free[-1].tobytes()

    # A lesson is for the row that was just predicted, or else a new one.
    taught = model.learn(U, Y + 0.5)
    run(port, "for each in measured: each[0] += 0.5")
    assert np.array_equal(follow(port, "model.learn(readings[row], measured[row])"), taught)
    model.learn(U, Y + 0.5)
    run(port, "model.restart()\nfor u, y in zip(readings, measured): model.learn(u, y)")
    assert ask(port, "bytes(model._state)") == model.state
    assert np.array_equal(follow(port, "None"), model.predict(U))
    assert not np.array_equal(model.predict(U), free)
