"""Files from real exporters, against onnxruntime."""

import contextlib
import sys
from pathlib import Path

import numpy as np
import onnx
import onnxruntime
import pandas as pd
import pytest
from skl2onnx import to_onnx
from sklearn.compose import make_column_transformer
from sklearn.decomposition import PCA
from sklearn.linear_model import LogisticRegression, Ridge
from sklearn.neural_network import MLPClassifier, MLPRegressor
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import MinMaxScaler, Normalizer, RobustScaler, StandardScaler
from sklearn.tree import DecisionTreeClassifier

from microdelta import MicrodeltaError, from_onnx, load
from microdelta.importing.onnx_files.opening import open_graph
from microdelta.importing.onnx_files.tracing import trace
from support.tables import command, command_json, write

pytestmark = pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")
FILES = Path(__file__).parents[2] / "fixtures/onnx"
Z = np.random.default_rng(0).normal(size=(120, 4))
X = (Z * [1, 10, 100, 0.1] + [0, 50, -300, 2]).astype(np.float32)
QUICK = {
    "hidden_layer_sizes": (6, 5),
    "max_iter": 20,
    "learning_rate_init": 0.03,
    "random_state": 0,
}


def run(source, x=X):
    """onnxruntime's outputs. Some files take exactly two rows at a time."""
    given = str(source) if isinstance(source, Path) else source.SerializeToString()
    session = onnxruntime.InferenceSession(given)
    parts = [
        session.run(None, {session.get_inputs()[0].name: two}) for two in np.split(x, len(x) // 2)
    ]
    joined = (np.concatenate(each) for each in zip(*parts, strict=True))
    return [each.astype(float) if each.dtype == np.float32 else each for each in joined]


def table(path, **targets):
    pd.DataFrame(X, columns=list("abcd")).assign(**targets).to_csv(path, index=False)
    return path


@pytest.mark.parametrize(
    "name", ["torch_classes", "torch_classes_dynamo", "keras_classes", "keras_torch"]
)
def test_a_classifier_keeps_its_probabilities(name):
    (original,) = run(FILES / f"{name}.onnx")
    model = from_onnx(FILES / f"{name}.onnx", X, labels=["z", "a", "m"], bits=16)
    assert model.labels == ("z", "a", "m")
    wanted = np.exp(original) if name.startswith("torch") else original
    assert model.predict_proba(X) == pytest.approx(wanted, abs=0.01)


@pytest.mark.parametrize(
    "name",
    [
        "torch_relu",
        "torch_relu_dynamo",
        "torch_sigmoid",
        "torch_sigmoid_dynamo",
        "torch_leaky",
        "keras_sigmoid",
    ],
)
def test_quantities_are_kept_within_their_bounds(name):
    path = FILES / f"{name}.onnx"
    original = run(path)[0].squeeze()
    assert trace(open_graph(path), 4)(X).squeeze() == pytest.approx(original, abs=1e-4)
    model = from_onnx(path, X)
    assert model.predict(X) == pytest.approx(original, abs=0.01 * np.ptp(original) + 1e-3)
    if "leaky" not in name:
        lowest = 7 if "relu" in name else 0
        model.learn(X, np.full(len(X), lowest - 1.0))
        assert lowest <= model.predict(X).min() <= model.predict(X).mean() < original.mean()


@pytest.mark.parametrize(
    ("operator", "constants"),
    [("Clip", [0, 0.5]), ("Clip", [-0.25]), ("Clip", [None, 0.5]), ("PRelu", [np.arange(6) / 8])],
)
def test_activations_that_are_made_of_relus(operator, constants):
    network = onnx.load(FILES / "torch_leaky.onnx")
    node = next(node for node in network.graph.node if node.op_type == "LeakyRelu")
    node.op_type = operator
    del node.attribute[:]
    for index, value in enumerate(constants):
        node.input.append("" if value is None else f"c{index}")
        if value is not None:
            tensor = onnx.numpy_helper.from_array(np.asarray(value, np.float32), f"c{index}")
            network.graph.initializer.append(tensor)
    assert from_onnx(network, X).predict(X) == pytest.approx(run(network)[0], abs=0.01)


def test_the_precise_format_takes_a_bounded_output_too():
    original = run(FILES / "torch_relu.onnx")[0].squeeze()
    assert from_onnx(FILES / "torch_relu.onnx", X, bits=32).predict(X) == pytest.approx(
        original, abs=1e-3
    )


def test_one_sigmoid_is_two_classes():
    (original,) = run(FILES / "keras_sigmoid.onnx")
    model = from_onnx(FILES / "keras_sigmoid.onnx", X, original[:, 0] > 0.5, bits=16)
    assert model.predict_proba(X)[:, 1] == pytest.approx(original[:, 0], abs=0.01)


@pytest.mark.parametrize("labels", [("on", "off"), (10, 2, 33)])
@pytest.mark.parametrize(
    ("scaler", "estimator"),
    [(StandardScaler(), MLPClassifier(**QUICK)), (RobustScaler(), LogisticRegression())],
)
@pytest.mark.parametrize("zipmap", [True, False])
def test_scikit_learns_classifiers(scaler, estimator, labels, zipmap):
    y = np.array(labels)[Z[:, : len(labels)].argmax(axis=1)]
    exported = to_onnx(make_pipeline(scaler, estimator).fit(X, y), X, options={"zipmap": zipmap})
    _, odds = run(exported)
    model = from_onnx(exported, X, bits=16)
    assert model.labels == tuple(sorted(labels))
    wanted = np.array([[row[k] for k in model.labels] for row in odds]) if zipmap else odds
    assert model.predict_proba(X) == pytest.approx(wanted, abs=0.015)


@pytest.mark.parametrize(
    ("scaler", "estimator"),
    [(MinMaxScaler(), MLPRegressor(activation="tanh", **QUICK)), (PCA(3, whiten=True), Ridge())],
)
def test_scikit_learns_regressions(scaler, estimator):
    exported = to_onnx(make_pipeline(scaler, estimator).fit(X, Z[:, 0] - Z[:, 1]), X)
    original = run(exported)[0].ravel()
    assert from_onnx(exported, X).predict(X) == pytest.approx(original, abs=0.02 * original.std())


def test_a_logistic_regression_in_float64():
    pipeline = make_pipeline(StandardScaler(), LogisticRegression()).fit(
        Z, (Z[:, 0] > 0).astype(int)
    )
    model = from_onnx(to_onnx(pipeline, Z), Z, bits=16)
    assert model.predict_proba(Z) == pytest.approx(pipeline.predict_proba(Z), abs=0.015)


def test_inputs_with_names_are_found_by_them():
    frame = pd.DataFrame(X, columns=list("abcd"))
    steps = make_column_transformer((StandardScaler(), ["d", "a"]), (MinMaxScaler(), ["b", "c"]))
    pipeline = make_pipeline(steps, Ridge()).fit(frame, Z.sum(axis=1))
    model = from_onnx(to_onnx(pipeline, frame), frame[list("dcba")])
    assert model.predict(frame) == pytest.approx(pipeline.predict(frame), abs=0.02)


def test_weights_in_a_file_of_their_own(tmp_path):
    network = onnx.load(FILES / "torch_relu.onnx")
    onnx.save(
        network,
        tmp_path / "m.onnx",
        save_as_external_data=True,
        location="m.data",
        size_threshold=50,
    )
    assert (
        from_onnx(tmp_path / "m.onnx", X).to_bytes()
        == from_onnx(FILES / "torch_relu.onnx", X).to_bytes()
    )
    (tmp_path / "m.data").unlink()
    with pytest.raises(MicrodeltaError, match=r"keep any \.data file beside it"):
        from_onnx(tmp_path / "m.onnx", X)


def test_the_command_prints_the_accuracy_before_and_after(tmp_path):
    source = FILES / "keras_classes.onnx"
    y = run(source)[0].argmax(axis=1)
    y[:12] = (y[:12] + 1) % 3
    names = np.array(["idle", "run", "walk"])
    arguments = ("import", source, tmp_path / "f.csv", "-o", tmp_path / "m.npz")
    for target, more in ((names[y], ()), (y, ("--labels", "idle,run,walk"))):
        table(tmp_path / "f.csv", state=target)
        found = command_json(*arguments, *more)
        assert (found["labels"], found["float_accuracy"]) == (names.tolist(), pytest.approx(0.9))
    table(tmp_path / "f.csv", state=names[y])
    assert "before, in float" in command(*arguments).stdout
    scored = command_json("eval", tmp_path / "m.npz", tmp_path / "f.csv")
    assert scored["accuracy"] == pytest.approx(found["accuracy"]) == pytest.approx(0.9, abs=0.02)
    table(tmp_path / "f.csv", state=names[::-1][y])
    assert "give --labels walk,run,idle" in command(*arguments).stderr


def test_the_command_needs_no_target_and_finds_several(tmp_path):
    source, output = FILES / "torch_leaky.onnx", tmp_path / "m.npz"
    found = command_json("import", source, table(tmp_path / "f.csv"), "-o", output)
    assert found["rmse"] is None and found["rmse_against_original"] < 0.005
    u, v = run(source)[0].T
    found = command_json("import", source, table(tmp_path / "f.csv", u=u, v=v), "-o", output)
    assert load(output).targets == ("u", "v") and found["float_rmse"] < 1e-5 < found["rmse"] < 0.005
    result = command("import", source, table(tmp_path / "f.csv", u=u, v=v, w=u), "-o", output)
    assert "takes 4 values" in result.stderr and "--inputs" in result.stderr


def test_a_scaler_that_is_not_in_the_file(tmp_path):
    y = Z[:, 0] + Z[:, 2]
    source = write(tmp_path / "m.onnx", to_onnx(Ridge(1e-6).fit(Z, y), X).SerializeToString())
    arguments = ("import", source, table(tmp_path / "f.csv", y=y), "-o", tmp_path / "m.npz")
    assert "--mean and --scale" in command(*arguments).stderr
    assert (
        command_json(*arguments, "--mean", "0,50,-300,2", "--scale", "1,10,100,0.1")["rmse"] < 0.01
    )


def test_an_unsupported_operator_is_named():
    y = Z[:, 0] > 0
    sources = {
        "Gelu": FILES / "torch_gelu.onnx",
        "TreeEnsembleClassifier": to_onnx(DecisionTreeClassifier().fit(X, y.astype(int)), X),
        "Normalizer": to_onnx(make_pipeline(Normalizer(), Ridge()).fit(X, y), X),
    }
    for name, source in sources.items():
        with pytest.raises(MicrodeltaError, match=f"uses the operator {name}"):
            from_onnx(source, X)


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b"\x1c\0\0\0TFL3\x14\0", "TensorFlow Lite model, not ONNX.*tf2onnx.convert --tflite"),
        (b"\x89HDF\r\n\x1a\n", r"Keras \.h5 file, not ONNX.*model\.export"),
        (b"\x80\x04\x95", "a pickle"),
        (b"a,b\n1,2\n", "not a whole ONNX file"),
        (b"", "not a whole ONNX file"),
    ],
)
def test_other_files_are_named_with_the_way_to_convert_them(tmp_path, content, message):
    with pytest.raises(MicrodeltaError, match=message):
        from_onnx(write(tmp_path / "model.bin", content), X)


def test_statistics_that_keras_left_out_are_named():
    with pytest.raises(MicrodeltaError, match="Keras leaves those of a Normalization layer out"):
        from_onnx(FILES / "keras_unsaved.onnx", X)


def test_without_the_extra_the_message_says_what_to_install(monkeypatch):
    monkeypatch.setitem(sys.modules, "onnx", None)
    with pytest.raises(MicrodeltaError, match="pip install"):
        from_onnx(FILES / "torch_relu.onnx", X)


def test_a_network_past_the_limit_is_refused_before_it_is_loaded():
    network = onnx.load(FILES / "torch_relu.onnx")
    network.graph.initializer[0].dims[:] = [100_000, 100_000]
    with pytest.raises(MicrodeltaError, match="over the limit"):
        from_onnx(network, X)


@pytest.mark.parametrize("name", ["torch_classes", "torch_relu", "keras_torch"])
def test_any_damage_gives_a_model_or_a_message(name, rounds=60):
    random, whole = np.random.default_rng(0), (FILES / f"{name}.onnx").read_bytes()
    for _ in range(rounds):
        content = bytearray(whole)
        content[random.integers(len(content))] = random.integers(256)
        with contextlib.suppress(MicrodeltaError):
            assert len(from_onnx(bytes(content), X[:8], bits=16, learn="none").predict(X)) == len(X)
