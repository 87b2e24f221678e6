import numpy as np
import pandas as pd
import pytest

import microdelta
from microdelta import MicrodeltaError
from support.tasks import blobs, plane


@pytest.fixture
def model():
    return microdelta.train(*blobs(), epochs=100, spare_classes=1)


def test_probabilities_sum_to_one_and_agree_with_the_confidence(model):
    x, _ = blobs(seed=1)
    shares = model.predict_proba(x)
    assert shares.shape == (len(x), 3) and shares.sum(axis=1) == pytest.approx(1)
    assert shares.max(axis=1) == pytest.approx(model.confidence(x), abs=1e-3)


def test_a_large_batch_equals_its_rows_one_by_one(model):
    x = np.random.default_rng(0).normal(size=(20_000, 4)) * blobs()[0].std(axis=0) + blobs()[0][0]
    assert model.predict(x)[::500].tolist() == [model.predict(row)[0] for row in x[::500]]


def test_a_data_frame_is_matched_by_name():
    x, y = blobs()
    frame = pd.DataFrame(x, columns=list("pqrs"))
    model = microdelta.train(frame, pd.Series(y, name="kind"), epochs=100)
    assert model.targets == ("kind",)
    assert model.evaluate(frame[list("srqp")], y)["accuracy"] == 1


def test_labels_match_in_any_case_and_an_unknown_one_counts_wrong(model):
    x, _ = blobs(4)
    assert model.evaluate(x, [" A", "b", "C ", "other"])["accuracy"] == 0.75
    assert model.class_numbers(["C", "other"]).tolist() == [2, -1]


@pytest.mark.parametrize("labels", [("3.0", "4.0", "5"), ("e\u0301te\u0301", "on\xa0", "\u3000開")])
def test_the_labels_of_training_are_known_as_they_were_spelled_there(labels):
    x, y = blobs(labels=labels)
    model = microdelta.train(x, y, epochs=100)
    assert model.evaluate(x, y)["accuracy"] == 1
    model.learn(x[:9], y[:9])
    assert len(model.labels) == 3


def test_a_new_label_takes_one_output_however_it_is_spelled(model):
    model.learn(blobs(3)[0], ["e\u0301", "\xc9\xa0", "\uff21"])
    assert model.labels == ("a", "b", "c", "\xe9")


def test_learning_predicts_first_and_takes_a_spare_output(model):
    x, y = blobs(200, labels=("a", "b", "c", "d"), seed=1)
    predicted = model.learn(x, y)
    assert predicted[3] != "d" and np.mean(predicted[-40:] == y[-40:]) > 0.9
    assert (model.labels, model.steps) == (("a", "b", "c", "d"), 200)
    assert model.evaluate(x, y)["float_accuracy"] is None


def test_every_learns_the_last_of_each_group_only(model):
    x, y = blobs(25, seed=1)
    twin = microdelta.Model.from_bytes(model.to_bytes())
    assert len(model.learn(x, y, every=10)) == 25
    twin.learn(x[[9, 19]], y[[9, 19]])
    assert model.steps == 2 and model.state == twin.state


@pytest.mark.parametrize(
    ("labels", "message"),
    [
        (["a", "new", "newer"], r"'newer'.*--spare-classes 2"),
        (["a", "b", None], "label"),
        (["a", "b", "caf\udce9"], "not valid text"),
        (["a", "b"], "3 rows and y has 2"),
    ],
)
def test_refused_learning_changes_nothing(model, labels, message):
    before = model.to_bytes()
    with pytest.raises(MicrodeltaError, match=message):
        model.learn(blobs(3)[0], labels)
    assert model.to_bytes() == before


def test_a_regression_follows_an_offset():
    model = microdelta.train(*plane(), epochs=100)
    x, y = plane(300, seed=1)
    errors = np.abs(model.learn(x, y + 2) - (y + 2))
    assert errors[0] > 1.5 and errors[-50:].mean() < 0.4
    with pytest.raises(MicrodeltaError, match="quantities"):
        model.predict_proba(x)


def test_a_frozen_model_says_how_to_get_one_that_learns():
    with pytest.raises(MicrodeltaError, match="--learn all"):
        microdelta.train(*blobs(), epochs=5, learn="none").learn(*blobs())


def test_a_state_must_fit_the_network_and_the_labels(model):
    for state, labels in ((model.state[:-4], model.labels), (model.state, ("a", "b"))):
        with pytest.raises(MicrodeltaError, match="do not fit"):
            model.with_state(state, labels)


@pytest.mark.parametrize("y", [[1, float("nan")], ["low", "high"], [[1, 2], [3, 4]]])
def test_a_regression_refuses_answers_that_are_not_its_quantities(y):
    model = microdelta.train(*plane(), epochs=5)
    with pytest.raises(MicrodeltaError, match="y must hold a number"):
        model.learn(plane(2)[0], y)


def test_no_rows_give_no_predictions_and_no_score(model):
    nothing = np.empty((0, 4))
    assert len(model.predict(nothing)) == len(model.predict_proba(nothing)) == 0
    with pytest.raises(MicrodeltaError, match="no rows"):
        model.evaluate(nothing, [])


def test_an_infinite_answer_is_not_learned():
    x, y = plane()
    with pytest.raises(MicrodeltaError, match="a number for each row"):
        microdelta.train(x, y, epochs=1).learn(x[0], np.inf)
