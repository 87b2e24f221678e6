import subprocess
import sys
from dataclasses import asdict

import numpy as np
import pandas as pd
import pytest
from sklearn.base import clone, is_classifier, is_regressor
from sklearn.metrics import r2_score
from sklearn.model_selection import GridSearchCV, cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.utils.estimator_checks import check_estimator

from microdelta import Classifier, MicrodeltaError, Options, Regressor
from support.tasks import blobs, plane


def test_a_classifier_works_in_a_pipeline_under_cross_validation():
    pipeline = make_pipeline(StandardScaler(), Classifier(epochs=60))
    assert is_classifier(pipeline)
    assert cross_val_score(pipeline, *blobs(), cv=3, scoring="roc_auc_ovr").min() > 0.99


def test_a_regressor_works_in_a_grid_search():
    search = GridSearchCV(Regressor(hidden=(8,)), {"epochs": [1, 100]}, cv=2).fit(*plane())
    assert is_regressor(search) and search.best_params_ == {"epochs": 100}
    x, y = plane(seed=1)
    assert search.score(x, y) == pytest.approx(r2_score(y, search.predict(x)))
    assert search.score(x, y) > 0.98


@pytest.mark.parametrize(
    "labels", [(10, 2, -1), (True, False), (5.0, 2.0), ("b10", "b9", "B"), ("10", "9")]
)
def test_labels_come_back_in_their_own_type_and_sorted_order(labels):
    x, y = blobs(labels=labels)
    y = np.array(y.tolist())
    classifier = Classifier(epochs=60).fit(x, y)
    assert classifier.classes_.tolist() == sorted(labels)
    assert classifier.predict(x).dtype == y.dtype and np.array_equal(classifier.predict(x), y)
    assert np.array_equal(classifier.classes_[classifier.predict_proba(x).argmax(axis=1)], y)
    assert classifier.score(x, y) == 1


def test_whole_numbers_are_quantities_to_a_regressor():
    x, y = blobs(labels=(0, 1))
    assert Regressor(epochs=5).fit(x, y.astype(int)).model_.labels is None


def test_partial_fit_can_start_from_one_row():
    classifier = Classifier(epochs=60)
    for row, label in zip(*blobs(40), strict=True):
        classifier.partial_fit([row], [label], classes=["a", "b", "c"])
    assert classifier.score(*blobs(seed=1)) > 0.98
    regressor = Regressor(epochs=100)
    for row, value in zip(*plane(70), strict=True):
        regressor.partial_fit([row], [value])
    assert regressor.score(*plane(seed=1)) > 0.95


def test_partial_fit_after_fit_learns_as_a_board_does():
    x, y = blobs(labels=("b", "c", "d", "a"), seed=1)
    classifier = Classifier(epochs=60).fit(*blobs(labels=("b", "c", "d")))
    twin = clone(classifier).fit(*blobs(labels=("b", "c", "d"))).model_
    classifier.partial_fit(x, y)
    twin.learn(x, y)
    assert classifier.model_.state == twin.state
    assert classifier.classes_.tolist() == ["a", "b", "c", "d"]
    assert np.array_equal(classifier.predict(x), twin.predict(x))


@pytest.mark.filterwarnings("ignore:Estimator .* does not inherit")  # so as not to need it
@pytest.mark.parametrize("kind", [Classifier, Regressor])
def test_scikit_learns_own_checks(kind):
    results = check_estimator(
        kind(hidden=(8,), epochs=20, bits=16, replay=0), on_fail=None, on_skip=None
    )
    assert [(r["check_name"], r["exception"]) for r in results if r["status"] == "failed"] == []
    assert len(results) > 50


def test_the_estimators_take_every_training_option():
    assert Classifier().get_params() == Regressor().get_params() == asdict(Options())


def test_a_frame_brings_its_names_and_its_text():
    x, y = plane()
    frame = pd.DataFrame({"a": x[:, 0], "kind": np.where(x[:, 1] > 0, "up", "down")})
    regressor = Regressor(epochs=5).fit(frame, y)
    assert (regressor.n_features_in_, regressor.feature_names_in_.tolist()) == (2, ["a", "kind"])
    assert np.array_equal(regressor.predict(frame), regressor.predict(frame.to_numpy().tolist()))


def test_an_unfitted_estimator_says_so():
    with pytest.raises(MicrodeltaError, match="Call fit"):
        Classifier().predict([[1]])


def test_scikit_learn_is_not_needed():
    script = (
        "import sys; sys.modules['sklearn'] = None; import microdelta\n"
        "print(microdelta.Classifier(epochs=50).fit([[0], [1]], ['a', 'b']).predict([[1]])[0])"
    )
    assert subprocess.check_output([sys.executable, "-c", script], text=True, timeout=60) == "b\n"


def test_an_estimator_takes_windows_as_train_does():
    rng = np.random.default_rng(0)
    takes = [rng.normal(0, size, (64, 1)) for size in (1, 9) * 8]
    labels = ["calm", "rough"] * 8
    classifier = clone(Classifier(window="file", epochs=60)).fit(takes, labels)
    assert classifier.predict(takes).tolist() == labels
