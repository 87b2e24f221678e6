"""A far value is a rare event if the target agrees with it, and else a glitch."""

import numpy as np
import pytest

import microdelta
from microdelta.training.outliers import glitches


def air(rows=4000):
    rng = np.random.default_rng(0)
    return rng.uniform(2, 12, rows), rng.normal(20, 2, rows), rng


@pytest.mark.parametrize("start", [1000, 3985])
def test_a_gas_leak_is_learned_wherever_it_is_in_the_log(start):
    ppm, celsius, _ = air()
    ppm[start : start + 15] = np.linspace(40, 940, 15)
    model = microdelta.train(np.column_stack([200 + 3 * ppm, celsius]), ppm)
    wanted = np.array([5, 100, 400, 900])
    found = model.predict(np.column_stack([200 + 3 * wanted, [20] * 4]))
    assert found == pytest.approx(wanted, rel=1e-3)


def test_one_heavy_weight_among_thirty_is_on_the_line():
    counts = np.insert(np.arange(3, 2900, 100), 15, 50_003)[:, None]
    model = microdelta.train(counts, counts / 10)
    assert model.predict([[20_003], [103]]) == pytest.approx([2000.3, 10.3], abs=0.01)


@pytest.mark.parametrize("event", ["rising", "steady"])
@pytest.mark.parametrize("fault", ["input", "target", "both", "garbage"])
def test_glitches_are_told_from_an_event_that_no_line_foresees(event, fault):
    ppm, celsius, rng = air()
    ppm[100:110] = np.linspace(60, 940, 10) if event == "rising" else rng.normal(500, 9, 10)
    rows = np.column_stack([100 * np.log(ppm), celsius, ppm])
    columns = {"input": [1], "target": [2]}.get(fault, [0, 1, 2])
    broken = np.arange(500, 4000, 500)
    rows[np.ix_(broken, columns)] = rng.uniform(0, 1e9, (7, 3)) if fault == "garbage" else 65535
    assert np.flatnonzero(glitches(rows[:, :2], rows[:, 2:])).tolist() == broken.tolist()


def test_a_glitch_is_left_out_and_named():
    ppm, celsius, _ = air(400)
    x = np.column_stack([3 * ppm, celsius])
    x[7, 0] = 65535
    model = microdelta.train(x, ppm)
    assert "glitches: 1 of the rows, the first being number 8" in model.history.note
    assert model.evaluate(x[8:], ppm[8:])["max_error"] < 1e-4


def test_two_far_classes_stay_apart_and_a_glitch_does_not_blur_the_near_ones():
    rng = np.random.default_rng(0)
    amps = rng.normal(1, 0.05, 10_000)
    state = np.where(amps > 1, "loaded", "idle").astype(object)
    for label, level, first in (("jam", 5, 0), ("short", 20, 250)):
        amps[first::500], state[first::500] = rng.normal(level, 0.1, 20), label
    amps[[7, 5007]] = 65535
    model = microdelta.train(amps[:, None], state)
    assert model.predict([[0.95], [1.05], [5], [20]]).tolist() == ["idle", "loaded", "jam", "short"]


def test_a_narrow_resonance_is_no_glitch():
    hertz = np.random.default_rng(0).uniform(0, 1000, 4000)
    gain = 1 + 500 * np.exp(-np.square(hertz - 400))
    gain[[5, 6, 7]] = 65535
    assert (gain > 100).sum() > 8
    assert np.flatnonzero(glitches(hertz[:, None], gain[:, None]) & (gain > 100)).tolist() == [
        5,
        6,
        7,
    ]
