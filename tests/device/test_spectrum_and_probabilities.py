"""A sound model's features and probabilities, on 32-bit boards, against the host's."""

import functools

import numpy as np
import pytest

import microdelta
from microdelta.export import bundle_for
from microdelta_firmware.compiler.targets import choose_target
from support.boards import power_on
from support.installed import X, Y, ask, board_mpy, install, refusal
from support.repl import run

SOUNDS = {"rising": (0.1, 0.3), "falling": (0.3, 0.1), "level": (0.2, 0.2)}


def sound(rng, name, count):
    turns = np.cumsum(np.linspace(*SOUNDS[name], count))
    return np.round(rng.uniform(100, 900) * (np.sin(2 * np.pi * turns) + rng.normal(0, 0.3, count)))


@functools.cache
def listener():
    rng, labels = np.random.default_rng(0), [*SOUNDS] * 10
    takes = [sound(rng, name, rng.integers(270, 300)) for name in labels]
    return microdelta.train(takes, labels, window="file", hidden=(6,), epochs=40, learn="none")


def start(port, model, backend=None):
    install(port, bundle_for(model, "m", choose_target(board_mpy(port), backend)))
    run(port, "from array import array\nimport micropython, udelta\nm = udelta.load('m')")


@pytest.mark.parametrize(("board", "backend"), [("m4f", "native"), ("m3", "bytecode")])
def test_a_sound_of_any_length_gives_the_hosts_features_and_probabilities(board, backend):
    model = listener()
    assert model.network.window.kinds[-1].slices > 1
    with power_on(board) as port:
        start(port, model, backend)
        run(port, "out = array('f', [9] * 3)")
        assert ask(port, "list(m.probabilities(out))") == [0, 0, 0]
        assert "no window or gesture yet" in refusal(port, "m.features()")
        for count in (280, 700):
            take = sound(np.random.default_rng(count), "falling", count)
            run(port, f"take = array('h', {take.astype(int).tolist()})")
            for form in ("take", "list(take)"):
                assert ask(port, f"m.predict({form})") == "falling"
                assert [ask(port, "list(m.features())")] == model.features([take]).tolist()
            found = ask(port, "list(m.probabilities(out))")
            np.testing.assert_allclose(found, model.predict_proba([take])[0], atol=1e-6)
        if backend == "native":  # bytecode makes a float object for each
            locked = "micropython.heap_lock(); m.probabilities(out); m.features(kept)"
            assert run(port, f"kept = m.features(); {locked}; micropython.heap_unlock()") == ""
        assert "array('f') of length 3" in refusal(port, "m.probabilities(array('f', [0]))")
        assert "TypeError" in refusal(port, "m.probabilities([0, 0, 0])")
        assert "ValueError" in refusal(port, "m.features(out)")


def test_probabilities_of_plain_outputs_and_of_a_class_that_is_taught_later(sim_port):
    model = microdelta.train(X, Y["words"], rule="lms", activation="hard_unipolar", epochs=2)
    start(sim_port, model)
    rows = [*X[:12].tolist(), [0] * 5]
    run(sim_port, "out = array('f', [9] * 4)")
    found = ask(sim_port, f"[(m.predict(r), list(m.probabilities(out)))[1] for r in {rows}]")
    np.testing.assert_allclose(
        found, np.pad(model.predict_proba(rows), ((0, 0), (0, 1))), atol=1e-4
    )
    run(sim_port, f"m.learn({rows[0]}, 'new')")
    assert "length 4" in refusal(sim_port, "m.probabilities(out[:3])")
