"""Where classes are uneven, recall and precision come before accuracy."""

import numpy as np
import pytest
from sklearn import metrics

import microdelta
from microdelta import data
from microdelta.report.heads import classes
from support.tables import command, command_json


def write(path, x, y):
    np.savetxt(path, np.c_[x, y], "%s", ",", header="load,temp,fault", comments="")
    return path


@pytest.fixture(scope="module")
def noise(tmp_path_factory):
    """Faults that nothing foretells, and a model trained on them."""
    folder, rng = tmp_path_factory.mktemp("uneven"), np.random.default_rng(0)
    path = write(
        folder / "log.csv", rng.normal(size=(500, 2)), np.resize(["ok"] * 32 + ["<x>"], 500)
    )
    return path, folder / "m.npz", command("train", path, "-o", folder / "m.npz")


def test_train_eval_and_the_report_say_first_that_no_fault_is_found(noise):
    path, model, trained = noise
    assert trained.stdout.index("Finds 0 of 3 labelled <x>") < trained.stdout.index("accuracy")
    assert "no better than a guess" in trained.stderr
    shown = command("eval", model, path).stdout
    assert shown.startswith("Finds 0 of 15 labelled <x>, with 0 false alarms.")
    assert shown.index("recall") < shown.index("accuracy 97.0%") < shown.index("at least")
    assert command_json("eval", model, path)["recall"] == {"<x>": 0, "ok": 1}
    part = classes.part(microdelta.load(model), data.select(data.read([path])))
    assert part.headline.startswith("Finds 0 of 15")
    assert "&lt;x&gt;" in part.sections[0] and "<x>" not in part.sections[0]


def test_the_figures_equal_scikit_learns_and_a_useful_alarm_is_not_doubted(tmp_path):
    rng = np.random.default_rng(0)
    y = np.resize([0] * 19 + [1], 600)
    x = rng.normal(size=(600, 2)) + y[:, None]
    path, output = write(tmp_path / "log.csv", x, y), tmp_path / "m.npz"
    trained = command_json("train", path, "-o", output, "--class-weight", "1=4", "--epochs", 25)
    held = trained["validation"]
    assert held["fixed"] < held["trivial"] and held["recall"]["1"] > 0.4
    assert "guess" not in str(trained["notes"])
    model = microdelta.load(output)
    found, predicted = model.evaluate(x, y), model.predict(x)
    for key, score in {
        "recall": metrics.recall_score,
        "precision": metrics.precision_score,
    }.items():
        assert [found[key][0], found[key][1]] == list(score(y, predicted, average=None))
    assert found["balanced_accuracy"] == metrics.balanced_accuracy_score(y, predicted)
