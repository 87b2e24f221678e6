import numpy as np
import pandas as pd
import pytest
from sklearn.decomposition import PCA
from sklearn.linear_model import LinearRegression, LogisticRegression, PoissonRegressor, Ridge
from sklearn.neural_network import MLPClassifier, MLPRegressor
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import MinMaxScaler, PolynomialFeatures, RobustScaler, StandardScaler
from sklearn.tree import DecisionTreeRegressor

from microdelta import MicrodeltaError, Model, from_sklearn, from_weights
from support.tasks import blobs, plane

pytestmark = pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")
QUICK = {"max_iter": 15, "learning_rate_init": 0.02, "random_state": 0}


@pytest.mark.parametrize("labels", [("on", "off"), (10, 2, 33)])
@pytest.mark.parametrize("activation", ["relu", "tanh", "logistic", "identity"])
def test_an_mlp_keeps_its_probabilities(activation, labels):
    x, y = blobs(labels=labels)
    mlp = MLPClassifier((8, 5), activation=activation, **QUICK)
    pipeline = make_pipeline(StandardScaler(), mlp).fit(x, y.tolist())
    model = from_sklearn(pipeline, x, bits=16)
    assert model.labels == tuple(sorted(labels))
    assert model.predict_proba(x) == pytest.approx(pipeline.predict_proba(x), abs=0.015)


@pytest.mark.parametrize(
    "scaler", [StandardScaler(), MinMaxScaler(), RobustScaler(), PCA(2, whiten=True)]
)
@pytest.mark.parametrize("estimator", [Ridge(), MLPRegressor(**QUICK)])
def test_a_regression_with_its_scaler_keeps_its_outputs(estimator, scaler):
    x, y = plane()
    estimator.fit(scaler.fit_transform(x), np.column_stack([y - 500, x[:, 0]]))
    later = 1.5 * plane(seed=1)[0]
    original = estimator.predict(scaler.transform(later))
    errors = from_sklearn(estimator, x, scaler=scaler).predict(later) - original
    assert np.all(np.abs(errors) < 0.05 * original.std(axis=0))


def test_an_import_keeps_column_names_saves_and_learns():
    x, y = blobs()
    frame = pd.DataFrame(x, columns=list("pqrs"))
    pipeline = make_pipeline(StandardScaler(), LogisticRegression()).fit(frame, y)
    model = Model.from_bytes(from_sklearn(pipeline, frame, y).to_bytes())
    assert model.inputs == tuple("pqrs") and model.network.bits == 8
    swapped = np.roll(y, 1)
    assert np.mean(model.learn(np.tile(x, (3, 1)), np.tile(swapped, 3))[-120:] == swapped) > 0.8


@pytest.mark.parametrize(
    ("estimator", "message"),
    [
        (DecisionTreeRegressor(), "no weights"),
        (make_pipeline(PolynomialFeatures(), LinearRegression()), "PolynomialFeatures"),
        (make_pipeline(StandardScaler(), PoissonRegressor()), "predict something else"),
    ],
)
def test_what_is_no_dense_network_is_refused(estimator, message):
    x, y = plane()
    with pytest.raises(MicrodeltaError, match=message):
        from_sklearn(estimator.fit(x, y), x)


def test_keras_and_torch_arrays_give_the_same_network():
    rng = np.random.default_rng(0)
    w0, b0, w1, x = (rng.normal(size=shape) for shape in ((3, 3), 3, (3, 2), (80, 3)))
    readings, original = x * [1, 10, 100] + 7, np.tanh(x @ w0 + b0) @ w1
    state = {"0.weight": w0.T, "0.bias": b0, "2.weight": w1.T}
    for arrays in ([w0, b0, w1], state, iter(state.values())):
        model = from_weights(arrays, readings, activation="tanh", mean=7, scale=[1, 10, 100])
        assert model.predict(readings) == pytest.approx(original, abs=0.03)


@pytest.mark.parametrize(
    ("arrays", "options", "message"),
    [
        ([np.eye(3)], {}, "either way up"),
        ([np.ones((4, 2))], {}, "X's 3 columns"),
        ([], {}, "X's 3 columns"),
        ([np.ones((3, 2)), np.ones(2), np.ones(2)], {}, "normalization"),
        ([np.full((3, 2), np.nan)], {}, "finite"),
        ([np.ones((3, 2))], {"labels": ["a", "A"]}, "1 different"),
        ([np.ones((3, 2)), np.ones((2, 1))], {"activation": "gelu"}, "relu, tanh"),
        ([np.ones((3, 2))], {"scale": [1, 2]}, "3 values"),
        ([np.ones((3, 2))], {"epochs": 2}, "no option 'epochs'"),
    ],
)
def test_unusable_arrays_are_refused_with_the_cause(arrays, options, message):
    with pytest.raises(MicrodeltaError, match=message):
        from_weights(arrays, plane()[0], **options)


def test_a_data_frame_is_put_in_the_order_of_fitting():
    x, y = plane()
    frame = pd.DataFrame(x, columns=list("abc"))
    assert from_sklearn(Ridge().fit(frame, y), frame[list("cab")]).inputs == tuple("abc")


@pytest.mark.parametrize("layout", ["keras", "torch"])
@pytest.mark.parametrize("place", ["before", "after"])
@pytest.mark.parametrize("activation", ["relu", "tanh"])
def test_batch_normalization_is_folded_in_where_it_stood(layout, place, activation):
    rng, arrays = np.random.default_rng(0), []
    x = rng.normal(5, 20, (200, 3))

    def dense(values, units):
        weights, bias = rng.normal(size=(values.shape[1], units)), rng.normal(size=units)
        arrays.extend([weights if layout == "keras" else weights.T, bias])
        return values @ weights + bias

    def norm(values):
        gain, offset = rng.uniform(0.5, 2, (2, values.shape[1]))
        mean, variance = values[:100].mean(axis=0), values[:100].var(axis=0)
        arrays.extend([gain, offset, mean, variance, *[np.array(7)] * (layout == "torch")])
        return (values - mean) / np.sqrt(
            variance + (1e-3 if layout == "keras" else 1e-5)
        ) * gain + offset

    bend = np.tanh if activation == "tanh" else lambda net: np.maximum(net, 0)
    net = dense(norm(x), 6)
    original = np.maximum(dense(bend(norm(net)) if place == "before" else norm(bend(net)), 2), 0)
    model = from_weights(arrays, x, activation=activation, output="relu")
    assert model.predict_float(x) == pytest.approx(original, abs=1e-3)
    assert np.std(model.predict(x) - original) < 0.01 * original.max()


def test_a_network_that_was_trained_on_raw_readings_keeps_its_precision():
    rng = np.random.default_rng(0)
    x, w0, w1 = rng.normal(2000, 500, (200, 3)), rng.normal(size=(3, 8)), rng.normal(size=(8, 1))
    original = (np.maximum(x @ w0, 0) @ w1).ravel()
    assert np.std(from_weights([w0, w1], x).predict(x) - original) < 0.01 * original.std()
