"""One-class models and unfamiliar readings, as a user meets them."""

import numpy as np
import pytest

import microdelta
from microdelta import MicrodeltaError
from microdelta.report.saturation import saturation
from support.machines import sensors, vibration
from support.tables import command, command_json
from support.tasks import blobs, plane


def anomaly_model(x, **options):
    return microdelta.train(x, task="anomaly", **options)


def blank_model(columns):
    return microdelta.new(dict.fromkeys("abcdefgh"[:columns], (-100, 200)), task="anomaly")


def test_an_alarm_names_the_input_that_is_out_of_step():
    """Each value is one that training saw, but not beside the others."""
    model, usual = anomaly_model(sensors(600, 4)), sensors(1000, 4, seed=1)
    assert 0 < model.predict(usual).mean() < 0.03
    usual[:, 1] = (usual[:, 1] + 14) % 28
    assert model.predict(usual).all()
    assert np.mean(model.unusual(usual) == model.inputs[1]) > 0.95


@pytest.mark.parametrize("in_place", [False, True])
def test_what_is_taught_becomes_normal_and_nothing_is_forgotten(in_place):
    model = blank_model(4) if in_place else anomaly_model(sensors(600, 4))
    model.learn(sensors(600 * in_place + 1, 4))
    new, fault = (np.random.default_rng(2).normal(at, 1.5, (230, 4)) for at in (50, 35))
    assert model.predict(new).all()
    model.learn(new[:30])
    model.learn(sensors(600, 4, seed=3)[::20])
    assert model.predict(new[30:]).mean() < 0.1
    assert model.predict(sensors(500, 4, seed=1)).mean() < 0.04
    assert model.predict(fault).all()


def test_a_blank_model_is_silent_until_it_is_ready():
    model, far = blank_model(3), [[150, 0, 0]]
    assert not model.learn(sensors(255, 3)).any()
    assert not model.ready and not model.predict(far)[0]
    model.learn(sensors(1, 3))
    assert model.ready and model.predict(far)[0]
    model.learn(far)
    assert not model.predict(far)[0]


@pytest.mark.parametrize("order", [1, -1])
def test_a_state_may_be_far_rougher_than_another(order):
    rng, model = np.random.default_rng(0), blank_model(2)
    states = [rng.normal(5, 0.05, (1700, 2)), rng.normal(60, 2, (1700, 2))]
    model.learn(np.concatenate([state[200:] for state in states[::order]]))
    assert max(model.predict(state[:200]).mean() for state in states) < 0.05
    assert model.predict(rng.normal(80, 2, (20, 2))).all()


def test_a_rare_state_is_normal_and_a_glitch_is_not():
    x = np.c_[np.random.default_rng(0).normal(size=500), np.arange(500) % 50 == 0]
    x[7, 0] = 65535
    rows = [[0, 0], [x[50, 0], 1], [0, 2], [9, 0], [65535, 0]]
    assert anomaly_model(x).predict(rows).tolist() == [False, False, True, True, True]


def test_a_stuck_sensor_that_is_taught_does_not_spoil_a_trained_model():
    model = anomaly_model(sensors(300, 3))
    model.learn(np.full((300, 3), 99.0))
    assert model.predict(sensors(300, 3, seed=1)).mean() < 0.04


def test_an_input_that_still_drifts_may_go_on_drifting():
    rows = np.random.default_rng(0).normal(size=(800, 3))
    rows[:, 0] = rows[:, 0] / 20 + np.arange(800) / 100
    model = anomaly_model(rows[:400])
    assert "drifting" in model.history.note
    assert model.predict(rows[400:]).mean() < 0.1
    assert model.predict(rows[400:] + np.array([0, 8, 0])).mean() > 0.9


def test_a_slight_wobble_adds_up_and_one_knock_is_soon_forgotten():
    model = anomaly_model(np.concatenate([vibration(6400, speed=s) for s in (0.1, 0.3)]), window=64)
    wobbling = vibration(64 * 30, 1, 0.3, wobble=400)
    alarms = model.predict(wobbling)
    assert not alarms[0] and alarms[15:].all()
    assert model.unusual(wobbling)[-1].startswith(model.inputs[1])
    knocked = vibration(64 * 20, 2, 0.1)
    knocked[64 * 5 : 64 * 6] += vibration(64, 3, wobble=3000) - [0, 0, 8000]
    assert np.flatnonzero(model.predict(knocked)).tolist() == [5]
    worse = vibration(64 * 30, 1, 0.3, wobble=1200)
    assert model.strangeness(worse)[-1] > 1.3 * model.strangeness(wobbling)[-1]


def test_the_commands_with_and_without_marked_faults(tmp_path):
    marks = np.arange(300) % 10 == 0
    rows = np.c_[sensors(300, 2) + marks[:, None] * [25, -25], marks]
    marked, plain, model = (tmp_path / name for name in ("marked.csv", "plain.csv", "m.npz"))
    np.savetxt(marked, rows, "%g", ",", header="a,b,anomaly", comments="")
    np.savetxt(plain, rows[:, :2], "%g", ",", header="a,b", comments="")
    trained = command_json("train", marked, "--task", "anomaly", "-o", model)
    assert trained["inputs"] == ["a", "b"] and trained["rows"] == 270
    found = command_json("eval", model, marked)
    assert (found["auroc"], found["detected"]) == (1, 1) and found["false_alarms"] < 0.02
    bare = command_json("eval", model, plain)
    assert bare["alarms"] == found["alarms"] and "auroc" not in bare
    shown = command_json("predict", model, plain, "--confidence")
    assert shown["columns"] == ["anomaly", "score", "unusual"]
    assert [row[0] for row in shown["predictions"][:2]] == [True, False]
    assert "marked as anomalies" in command("learn", model, marked).stderr
    assert command_json("learn", model, plain)["learned"] == 300


@pytest.mark.parametrize(
    ("rows", "options", "message"),
    [
        (10, {}, "at least 16"),
        (50, {"hidden": (8,)}, "--hidden is not for an anomaly"),
        (50, {"y": np.arange(50)}, "normal readings alone"),
    ],
)
def test_refusals(rows, options, message):
    with pytest.raises(MicrodeltaError, match=message):
        anomaly_model(sensors(rows, 2), **options)


@pytest.mark.parametrize("make", [blobs, plane])
def test_a_railed_input_is_unfamiliar_until_it_is_taught(make):
    x, y = make(300)
    model, (new, answers) = microdelta.train(x, y), make(200, seed=1)
    assert model.evaluate(new, answers)["unfamiliar"] <= 0.02
    railed = new[: x.shape[1]] + np.diag(20 * np.ptp(x, axis=0))
    assert not model.familiar(railed).any() and not model.confidence(railed).any()
    model.learn(np.tile(railed[0], (3, 1)), answers[:1].repeat(3))
    assert model.familiar(railed).tolist() == [True] + [False] * (len(railed) - 1)
    assert model.familiar(new).mean() > 0.95


def test_a_reading_in_range_but_between_the_known_ones_is_unfamiliar():
    x = np.random.default_rng(0).normal(np.repeat([[0, 0], [10, 10]], 100, axis=0), 0.5)
    model = microdelta.train(x, x.sum(axis=1))
    assert model.familiar([[0, 0], [10, 10], [0, 10], [5, 5]]).tolist() == [1, 1, 0, 0]


def test_a_new_regression_knows_only_where_it_was_taught():
    model = microdelta.new({"a": (0, 10), "b": (0, 10)}, target={"y": (0, 20)})
    x = np.random.default_rng(0).uniform(0, 4, (300, 2))
    assert not model.familiar(x).any()
    model.learn(x[:200], x[:200].sum(axis=1))
    assert model.familiar(x[200:]).mean() > 0.95 and not model.familiar([[9, 9]])[0]


def test_the_report_tells_glitches_from_a_sensor_that_has_moved():
    x, y = blobs(400)
    x[[3, 77, 150], [0, 1, 2]] = 1e9
    model = microdelta.train(x, y)
    own, moved = (microdelta.data.from_arrays(each, y) for each in (x, x + np.eye(4)[0] * 60))
    assert "glitches" in saturation(model, own) and "has moved" not in saturation(model, own)
    assert "has moved" in saturation(model, moved)


def test_predict_says_when_its_answers_are_guesses(tmp_path):
    model, rows = tmp_path / "m.npz", tmp_path / "rows.csv"
    microdelta.new({"adc": (0, 100)}, labels=["wet", "dry"]).save(model)
    rows.write_text("adc\n20\n70\n30\n")
    assert "3 of 3 rows are unfamiliar" in command("predict", model, rows).stderr
