"""Training with lags, and the two errors of such a model."""

import json

import numpy as np
import pytest
from click.testing import CliRunner

import microdelta
from microdelta import MicrodeltaError, data
from microdelta.cli import main
from microdelta.training.quantities.curves import Curve
from microdelta.training.quantities.free_run import FreeRun
from support.plants import plant, plant_model


def test_a_plant_is_followed_on_the_models_own_outputs():
    model, (u, y) = plant_model(), plant(seed=1)
    found = model.evaluate(u, y)
    assert found["rows"] == len(y) - 2 and found["rmse"] < found["simulation_rmse"] < 0.005
    assert model.history.validation.simulation_rmse < 0.01
    assert np.abs(model.predict(u) - y)[60:].max() < 0.02  # from rest, with nothing measured


def test_a_long_free_run_in_machine_code_equals_the_reference(monkeypatch):
    model, (u, y) = plant_model(), plant(300, seed=1)
    whole, y = model.feed.scored(u, y)
    broken = np.delete(whole, [40, 41, 43], axis=0), np.delete(y, [40, 41, 43], axis=0)
    expected = model.feed.simulated(*broken), model.predict(u)
    monkeypatch.setattr("microdelta.free_running.COMPILED_FROM", 0)
    assert np.array_equal(model.feed.simulated(*broken), expected[0])
    assert np.array_equal(model.predict(u), expected[1])


def test_the_slopes_of_a_free_run_are_those_of_its_errors():
    rng, curve = np.random.default_rng(0), Curve(7, 3, 2, "bipolar")
    z, y = rng.normal(size=(6, 7, 3)), rng.normal(size=(6, 2, 3))
    run, parameters = (
        FreeRun(curve, rng.normal(size=(7, 7)), z, y, 2),
        rng.normal(0, 0.2, curve.size),
    )
    errors, slopes = run.linearized(parameters)
    nudged = [errors - run.errors(parameters + 1e-7 * each) for each in np.eye(curve.size)]
    assert np.array(nudged) / 1e-7 == pytest.approx(slopes, rel=1e-3, abs=1e-4)


def test_no_row_takes_its_past_across_a_gap_or_a_file(tmp_path):
    for name, seed in (("a", 0), ("b", 1)):
        u, y = plant(120, seed)
        lines = [f"{10 * row},{u[row, 0]},{y[row] - 20}" for row in range(120)]
        lines[30], lines[70:80] = "300,,0", []  # a row with no input, and rows that were lost
        (tmp_path / f"{name}.csv").write_text("\n".join(["millis,u,y", *lines]))
    files, path = [str(tmp_path / name) for name in ("a.csv", "b.csv")], str(tmp_path / "m.npz")

    def command(*words):
        result = CliRunner().invoke(main, words, catch_exceptions=False)
        assert result.exit_code == 0, result.output
        return result.stdout

    assert "its own outputs" in command("train", *files, "--lags", "2", "--hidden", "4", "-o", path)
    found = json.loads(command("eval", path, *files, "--json"))
    assert found["rows"] == 2 * (109 - 3 * 2) and found["simulation_rmse"] < 0.01
    assert len(command("predict", path, *files).splitlines()) == 1 + 2 * 110


def test_a_glitch_does_not_spoil_the_dynamics():
    u, y = plant(noise=0.002)
    y[200], u[350] = 65535, -999
    model = microdelta.train(u, y, lags=2, hidden=4)
    assert model.evaluate(*plant(seed=1))["simulation_rmse"] < 0.01


def test_a_model_that_cannot_run_on_its_own_says_so():
    rng = np.random.default_rng(0)
    position = rng.normal(size=600).cumsum().cumsum()  # pushed by a force that was not logged
    model = microdelta.train(rng.normal(size=(600, 1)), position, lags=2, hidden=0)
    assert "runs away" in model.history.note


@pytest.mark.parametrize(
    "rows, options, words",
    [
        (600, {"bits": 16}, "32 bits"),
        (600, {"window": 8}, "Give one"),
        (600, {"rule": "lms"}, "own trainer"),
        (600, {"task": "classify"}, "for quantities"),
        (10, {}, "at least 12 rows"),
    ],
)
def test_what_lags_cannot_do_is_refused(rows, options, words):
    u, y = plant(rows)
    with pytest.raises(MicrodeltaError, match=words):
        microdelta.train(u, y.round(), lags=2, **options)


def test_the_report_plots_the_simulation():
    from microdelta.report.heads import head_part

    model = plant_model()
    part = head_part(model, model.feed.samples(data.from_arrays(*plant(seed=1))))
    assert "at worst" in part.headline and "Running on its own" in "".join(part.sections)


def test_a_heater_with_a_square_law_and_a_noisy_sensor_runs_freely():
    rng = np.random.default_rng(0)
    duty = np.repeat(rng.uniform(0, 100, 30), 40)
    element, block, celsius = 20.0, 20.0, []
    for each in duty:
        element += 0.1 * (20 + each**2 / 150 - element)
        block += 0.08 * (element - block)
        celsius.append(block + rng.normal(0, 0.1))
    model = microdelta.train(duty[:, None], celsius, lags=2, hidden=8)
    assert model.history.validation.simulation_rmse < 0.5  # the line's is over 3
