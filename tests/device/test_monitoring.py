"""Alarms and unfamiliar readings on a board."""

import numpy as np
import pytest

import microdelta
from microdelta.export import bundle_for
from microdelta_firmware.compiler.targets import choose_target
from support.boards import power_on
from support.installed import X, Y, ask, board_mpy, install, install_on_sim, small_model
from support.machines import sensors, vibration
from support.repl import run


def test_a_window_model_over_the_link_is_verified_taught_and_pulled():
    model = microdelta.train(vibration(3200), task="anomaly", window=32)
    faulty = vibration(32 * 20, 1, wobble=200)
    with microdelta.connect("sim") as board:
        board.deploy(model, "fan")
        assert board.verify(model, faulty, name="fan").mismatches == 0
        assert board.learn(model, faulty, None, name="fan").tolist() == model.learn(faulty).tolist()
        assert board.pull("fan").state == model.state


@pytest.mark.parametrize(("name", "backend"), [("m0", "native"), ("m3", "bytecode")])
def test_alarms_and_lessons_allocate_nothing(name, backend):
    model = microdelta.train(sensors(100, 3), task="anomaly")
    rows = np.round([*sensors(4, 3, 1), *sensors(12, 3, 2, shift=50)])
    with power_on(name) as port:
        install(port, bundle_for(model, "m", choose_target(board_mpy(port), backend)))
        program = f"""
import micropython, udelta
from array import array
m, found = udelta.load("m"), [None] * 16
rows = [array("h", row) for row in {rows.astype(int).tolist()}]
def work():
    micropython.heap_lock()
    for i in range(16):
        found[i] = m.predict(rows[i]) and m.ready and not m.familiar and m.unusual
        m.learn(rows[i])
    micropython.heap_unlock()
work()
"""
        assert run(port, program) == ""
        first = model.unusual(rows[4:5])[0]
        found, alarms = ask(port, "found"), model.learn(rows).tolist()
        assert list(map(bool, found)) == alarms and found[4] == first
        assert ask(port, "bytes(m._state)") == model.state
        far = [[0, 99, 0]]
        answer, score = ask(port, f"m.predict({far[0]}), m.score")
        assert answer is True and score == pytest.approx(model.strangeness(far)[0])


@pytest.mark.parametrize("backend", [None, "bytecode"])
def test_an_unfamiliar_reading_gives_none_under_min_confidence(tmp_path, backend):
    railed, usual = [65535, *X[0, 1:].tolist()], X[0].tolist()
    with power_on("sim", tmp_path) as port:
        install_on_sim(tmp_path, "words", "level", backend=backend)
        for kind in ("words", "level"):
            run(port, f"import udelta; m = udelta.load({kind!r}, min_confidence=0.1)")
            expected = small_model(kind).predict([usual])[0]
            assert ask(port, f"m.predict({usual}), m.familiar") == (expected, True)
            assert ask(port, f"m.predict({railed}), m.familiar, m.confidence") == (None, False, 0)
            run(port, f"m.learn({railed}, {Y[kind].tolist()[0]!r})")
            assert ask(port, f"m.predict({railed}) is None, m.familiar") == (False, True)
