import io
import json
import os
import zipfile
from functools import cache

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import microdelta
from microdelta import MicrodeltaError, Model
from microdelta.storage import container
from support.tasks import blobs, plane

seeded = settings(max_examples=200, derandomize=True, deadline=None, database=None)
ODD_LABELS = ('=1+1 "x"', "a/b\\c\nd", "<b>温度</b>")


@cache
def stored(kind):
    if kind == "window":
        x = np.random.default_rng(0).normal(size=(200, 2))
        return microdelta.train(
            x, np.arange(200) // 100, window=8, hidden=(3,), epochs=3
        ).to_bytes()
    x, y = plane() if kind == "quantity" else blobs(labels=ODD_LABELS)
    model = microdelta.train(x, y, hidden=(3,), epochs=20, replay=None if kind == "quantity" else 4)
    if kind == "learned":
        model.learn(x[:2], ["new", y[1]])
    return model.to_bytes()


KINDS = ("classes", "quantity", "learned", "window")


def rewritten(content, change, compression=zipfile.ZIP_STORED):
    """The file with a changed header, and checksums to match."""
    with zipfile.ZipFile(io.BytesIO(content)) as archive:
        header, arrays = json.loads(archive.read("model.json")), archive.read("arrays.bin")
    change(header)
    file = io.BytesIO()
    with zipfile.ZipFile(file, "w", compression) as archive:
        archive.writestr("model.json", json.dumps(header))
        archive.writestr("arrays.bin", arrays)
    return file.getvalue()


def places(node):
    """Every (container, key) in a JSON value."""
    keys = node if isinstance(node, dict) else range(len(node)) if isinstance(node, list) else ()
    return [place for key in keys for place in [(node, key), *places(node[key])]]


@pytest.mark.parametrize("kind", KINDS)
def test_a_file_loads_and_saves_to_the_same_bytes(kind, tmp_path):
    Model.from_bytes(stored(kind)).save(tmp_path / "model.npz")
    assert microdelta.load(tmp_path / "model.npz").to_bytes() == stored(kind)
    assert os.listdir(tmp_path) == ["model.npz"]
    with np.load(tmp_path / "model.npz", allow_pickle=False) as members:
        assert json.loads(members["model.json"])["version"] == 2


def test_a_loaded_model_predicts_and_learns_as_the_saved_one():
    x, y = blobs(labels=ODD_LABELS)
    model = microdelta.train(x, y, epochs=50)
    loaded = Model.from_bytes(model.to_bytes())
    assert set(loaded.labels) == set(ODD_LABELS) and loaded.history == model.history
    assert np.array_equal(loaded.predict_float(x), y)
    assert np.array_equal(loaded.learn(x, y[::-1]), model.learn(x, y[::-1]))
    assert loaded.state == model.state


def test_the_boards_copy_with_a_state_equals_the_model_that_learned_it():
    learned = Model.from_bytes(stored("learned"))
    on_board = Model.from_bytes(stored("classes")).to_bytes(floats=False)
    pulled = Model.from_bytes(on_board).with_state(learned.state, list(learned.labels))
    assert pulled.to_bytes() == stored("learned")
    assert len(on_board) < 3000


def test_a_failed_save_leaves_the_old_file(tmp_path, monkeypatch):
    def full(descriptor):
        raise OSError(28, "No space left on device")

    (tmp_path / "model.npz").write_bytes(b"old")
    monkeypatch.setattr(os, "fsync", full)
    with pytest.raises(MicrodeltaError, match="No space left"):
        Model.from_bytes(stored("classes")).save(tmp_path / "model.npz")
    assert [path.read_bytes() for path in tmp_path.iterdir()] == [b"old"]


def test_a_newer_version_asks_for_an_upgrade():
    newer = rewritten(stored("classes"), lambda header: header.update(version=3, model="other"))
    with pytest.raises(MicrodeltaError, match=r"version 3.*Upgrade"):
        Model.from_bytes(newer)


def test_other_files_are_refused_by_name(tmp_path):
    np.savez(tmp_path / "pickled.npz", model=np.array([print], object))
    (tmp_path / "rows.csv").write_text("a,b\n1,2\n")
    (tmp_path / "empty.npz").touch()
    (tmp_path / "folder").mkdir()
    packed = rewritten(stored("classes"), lambda header: None, zipfile.ZIP_DEFLATED)
    (tmp_path / "packed.npz").write_bytes(packed)
    for path in [*tmp_path.iterdir(), tmp_path / "absent.npz"]:
        with pytest.raises(MicrodeltaError, match=path.name):
            microdelta.load(path)


def test_an_oversized_file_is_refused(tmp_path):
    with open(tmp_path / "huge.npz", "wb") as file:
        file.truncate(container.MAX_BYTES + 1)
    with pytest.raises(MicrodeltaError, match="over 32 MB"):
        microdelta.load(tmp_path / "huge.npz")


@seeded
@given(st.sampled_from(KINDS), st.integers(-200, 10_000), st.integers(0, 3), st.binary(max_size=3))
def test_damaged_bytes_give_an_error_or_the_very_model(kind, place, cut, inserted):
    content = stored(kind)
    place %= len(content)
    try:
        model = Model.from_bytes(content[:place] + inserted + content[place + cut :])
    except MicrodeltaError:
        return
    assert model.to_bytes() == content


@settings(seeded, max_examples=600)
@given(
    st.sampled_from(KINDS),
    st.integers(0, 10_000),
    st.sampled_from([None, True, -1, 0, 1, 3, 99, 2**70, 0.5, 1e400, "", "<f4", [], [0], {}]),
)
def test_an_edited_header_gives_an_error_or_a_model_that_works(kind, place, value):
    def edit(header):
        found = places(header)
        holder, key = found[place % len(found)]
        holder[key] = value

    try:
        model = Model.from_bytes(rewritten(stored(kind), edit))
    except MicrodeltaError:
        return
    window = model.network.window
    x = np.ones((2, len(model.inputs)) if window is None else (2, window.length, window.channels))
    predicted = model.predict(x)
    assert len(predicted) == len(model.learn(x, predicted)) == 2
