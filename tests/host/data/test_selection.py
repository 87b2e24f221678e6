import numpy as np
import pandas as pd
import pytest

import microdelta
from microdelta import MicrodeltaError, data
from support.tables import clusters, write

NOISE = np.random.default_rng(0).normal(size=40).round(2)


@pytest.fixture
def table(tmp_path):
    def make(header=True, **columns):
        pd.DataFrame(columns).to_csv(tmp_path / "f.csv", index=False, header=header)
        return data.read(tmp_path / "f.csv")

    return make


@pytest.mark.parametrize(
    ("name", "values", "is_input"),
    [
        ("Arduino Timestamp (ms)", NOISE, False),
        ("time_s", np.arange(40) // 4, False),
        ("t", np.arange(40) * 0.1, False),
        ("ticksMs", np.arange(40) % 25 * 10, False),
        ("when", [f"2024-03-01 10:00:{s:02}" for s in range(40)], False),
        ("k", np.arange(40), False),
        ("id", np.random.default_rng(0).permutation(40), False),
        ("logged", 1.7e9 + np.arange(40) * 60, False),
        ("time", 1.7e9 + NOISE * 1e4, False),
        ("seconds", np.arange(40)[::-1] * 2.5, False),
        ("time", np.arange(40) % 8 * 0.1, False),
        ("id", np.random.default_rng(0).choice(900_000, 40, replace=False), False),
        ("site", ["north", "south"] * 20, True),
        ("site", ["north"] * 20 + ["south"] * 20, False),
        ("user", ["ann", "bo"] * 20, False),
        ("spare", [np.nan] * 30 + [1] * 10, False),
        ("T", 20 + np.arange(40) * 0.1, True),
        ("echo_time_us", NOISE, True),
        ("index", NOISE * 100 // 1, True),
        ("adc", np.arange(40) * 100, True),
        ("door", [True, False] * 20, True),
    ],
)
def test_clocks_counters_and_names_are_no_inputs(table, name, values, is_input):
    found = table(**{name: values}, a=NOISE, y=NOISE)
    dataset = data.select(found)
    assert dataset.conventions.columns(dataset.inputs) == ([name, "a"] if is_input else ["a"])
    assert is_input or name in dataset.notes[-1]


def test_a_sweep_that_is_the_only_input_is_kept(table):
    assert data.select(table(code=np.arange(40), volts=NOISE)).inputs == ("code",)


def test_the_default_target_passes_over_a_clock_and_remarks(table):
    found = table(a=NOISE, state=["x", "y"] * 20, millis=np.arange(40), Notes=["ok"] * 40)
    assert data.select(found).targets == ("state",)


@pytest.mark.parametrize(
    ("y", "task", "labels"),
    [
        ([0, 1] * 20, None, (0, 1)),
        ([5.0, 20.0] * 20, None, (5, 20)),
        ([0, 1] * 20, "regress", None),
        ([*range(18, 38)] * 2, None, None),
        ([0.5, 1.5] * 20, None, None),
        ([0.5, 1.5] * 20, "classify", ("0.5", "1.5")),
        (["Walk", " walk", "WALK ", "walk", "none"] * 8, None, ("none", "walk")),
        (["1", "2", "10", "other"] * 10, None, ("1", "2", "10", "other")),
    ],
)
def test_class_or_quantity_is_stated(table, y, task, labels):
    dataset = data.select(table(a=NOISE, y=y), task=task)
    assert (dataset.labels, len(dataset)) == (labels, 40)
    assert f'"y" is a {"class" if labels else "quantity"}' in dataset.notes[0]
    assert data.from_arrays(NOISE, y, task=task).labels == labels


def test_sorted_class_numbers_are_no_counter(table):
    assert data.select(table(a=NOISE, b=NOISE, class_id=np.arange(40) // 10)).labels == (0, 1, 2, 3)


def test_a_class_keeps_its_unit(table):
    assert data.select(table(a=NOISE, y=["5V", "12V"] * 20)).labels == ("5V", "12V")


def test_a_stray_word_among_numbered_classes_is_no_class(table):
    dataset = data.select(table(a=NOISE, y=[0, 1] * 19 + [0, "oops"]))
    assert (dataset.labels, len(dataset)) == ((0, 1), 39)


def test_named_columns(table):
    found = table(**{"a, left": NOISE, "B": NOISE + 1, "c": NOISE + 2, "d": NOISE})
    dataset = data.select(found, inputs="b, a, left", target="d,c")
    assert (dataset.inputs, dataset.targets) == (("B", "a, left"), ("d", "c"))
    assert dataset.x[0].tolist() == [NOISE[0] + 1, NOISE[0]]


@pytest.mark.parametrize(
    ("choices", "message"),
    [
        ({"target": "nope"}, 'no column "nope". Its columns are a, b, state'),
        ({"inputs": "a,state", "target": "b", "window": 4}, 'holds text, such as "x"'),
        ({"task": "regress"}, 'holds text, such as "x"'),
        ({"inputs": "a,b", "target": "b"}, "used twice"),
        ({"target": "a,b", "task": "classify"}, "one column"),
    ],
)
def test_impossible_choices(table, choices, message):
    with pytest.raises(MicrodeltaError, match=message):
        data.select(table(a=NOISE, b=NOISE, state=["x", "y"] * 20), **choices)


@pytest.mark.parametrize(
    ("names", "choices", "labels"),
    [
        (["up/1.csv", "up/2.csv", "a%2Fb/1.csv"], {}, ("a/b", "up")),
        (["up_01.csv", "up (2).csv", "down-1.csv"], {"window": 5}, ("down", "up")),
        (["up1.csv", "up2.csv", "down1.csv"], {"target": "file"}, ("down", "up")),
        (["speed_1.csv", "speed_2.csv"], {"window": "file"}, ("speed_1", "speed_2")),
        (["fan_1_001.csv", "fan_1_002.csv", "fan_2_001.csv"], {"window": 5}, ("fan_1", "fan_2")),
        (["3.csv", "7.csv"], {"task": "classify"}, (3, 7)),
        (["monday.csv", "tuesday.csv"], {}, None),
    ],
)
def test_labels_from_names(tmp_path, names, choices, labels):
    for name in names:
        write(tmp_path / name, "x,y\n" + "".join(f"{v},{-v}\n" for v in NOISE))
    dataset = data.select(data.read(tmp_path), **choices)
    assert (dataset.labels, dataset.inputs) == (labels, ("x", "y") if labels else ("x",))


def test_windows_stop_at_gaps_and_whole_recordings_do_not(tmp_path):
    times = [*range(0, 200, 10), *range(900, 1100, 10)]
    lines = [f"{time},{value},on" for time, value in zip(times, NOISE, strict=True)]
    lines[5], lines[30] = "50,,on", "1000,0."
    found = data.read(write(tmp_path / "f.csv", "ms,a,state\n" + "\n".join(lines) + "\n"))
    assert np.bincount(data.select(found, window=4).recording).tolist() == [5, 14, 10, 9]
    assert not data.select(found, window="file").recording.any()


@pytest.fixture(scope="module")
def model():
    frame = pd.DataFrame(clusters(), columns=["a", "b", "state"])
    return microdelta.train(frame[["a", "b"]], frame["state"], epochs=1)


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("f.csv", "STATE,extra,B,a\nRun,9,2,1\nnew,9,4,3\n"),
        ("f.csv", "1,2,run\n3,4,new\n"),
        ("f.csv", "12:00:01,1,2,run\n12:00:02,3,4,new\n"),
    ],
)
def test_a_model_finds_its_columns(tmp_path, model, name, text):
    dataset = data.for_model(data.read(write(tmp_path / name, text)), model)
    assert (dataset.x.tolist(), dataset.answers.tolist()) == ([[1, 2], [3, 4]], ["run", "new"])
    assert dataset.labels == (*model.labels, "new")


def test_a_model_finds_its_labels_in_names_or_says_that_there_are_none(tmp_path, model):
    named = data.read(write(tmp_path / "walk_3.csv", "a,b\n1,2\n"))
    assert data.for_model(named, model).answers.tolist() == ["walk"]
    bare = data.read(write(tmp_path / "f.csv", "a,b\n1,2\n"))
    assert data.for_model(bare, model, need_targets=None).y is None
    with pytest.raises(MicrodeltaError, match="no column state"):
        data.for_model(bare, model)


def test_other_names_are_never_matched_by_position(tmp_path, model):
    with pytest.raises(MicrodeltaError, match="lacks the model's input b"):
        data.for_model(data.read(write(tmp_path / "f.csv", "a,c,state\n1,2,run\n")), model)


def test_frames_are_matched_by_name():
    frame = pd.DataFrame({"B": [2], "note": ["x"], "a": [1]})
    assert data.readings(frame, ["a", "b"]).tolist() == [[1, 2]]


@pytest.mark.parametrize(
    ("x", "y", "message"),
    [
        ([[1, 2], [3, np.nan]], [0, 1], r"X\[1, 1\] is nan"),
        ([[1, 2], [3]], [0, 1], "rows of one length"),
        ([["a"], ["b"]], [0, 1], "only numbers"),
        ([[1], [2]], [0], "2 rows, but y"),
        ([[1], [2]], ["on", None], "Row 1 has no label"),
        ([[1], [2]], [[1, 2], [3]], "one length"),
        ([[1], [2]], [0.5, np.inf], r"y\[1, 0\] is inf"),
        ([], [], "shape"),
        (np.zeros(2000), np.arange(2000).astype(str), "over 1,024 different labels"),
    ],
)
def test_bad_arrays(x, y, message):
    with pytest.raises(MicrodeltaError, match=message):
        data.from_arrays(x, y)


def test_a_calibration_that_steps_by_one_is_the_target(table):
    assert data.select(table(adc=NOISE, grams=np.arange(40))).targets == ("grams",)


def test_another_target_is_hinted_at_only_if_it_is_another(table):
    assert not any("instead" in note for note in data.select(table(a=NOISE, target=NOISE)).notes)
    notes = data.select(table(label=[0, 1] * 20, a=NOISE, corner=[0, 0, 0, 9] * 10)).notes
    assert 'To predict "label" instead, name it with --target.' in notes


def test_a_file_whose_every_label_is_none_keeps_its_rows(tmp_path):
    paths = [
        write(tmp_path / f"{label}.csv", "a,state\n" + f"1.5,{label}\n0.5,{label}\n" * 5)
        for label in ("none", "fault")
    ]
    dataset = data.select(data.read(paths))
    assert (len(dataset), dataset.labels) == (20, ("fault", "none"))


def test_truth_values_are_predicted_as_numbers_and_match_a_file(table):
    model = microdelta.train(pd.DataFrame({"a": NOISE}), pd.Series(NOISE > 0, name="y"), epochs=99)
    assert np.mean(model.predict(NOISE) == (NOISE > 0)) > 0.9
    later = data.for_model(table(a=NOISE, y=NOISE > 0), model)
    assert later.labels == (0, 1) and np.array_equal(later.answers, NOISE > 0)


def test_whatever_has_names_is_matched_by_them():
    frame = pd.DataFrame({"b": [2.0], 7: [9.0], "a": [1.0]})
    for named in (frame, frame.iloc[0], frame.iloc[0].to_dict(), frame.to_dict("list")):
        assert data.readings(named, ["a", "b"]).tolist() == [[1, 2]]
        with pytest.raises(MicrodeltaError, match="lacks the model's inputs c"):
            data.readings(named, ["a", "b", "c"])


@pytest.mark.parametrize(
    ("X", "message"),
    [
        (pd.DataFrame({"a": [1, 2], "site": ["n", "s"]}), 'The column "site" must hold only'),
        (np.ma.masked_equal([[1], [-200]], -200), r"X\[1, 0\] is nan"),
        ([[1], [10**400]], "must hold only numbers"),
    ],
)
def test_what_is_no_reading_in_an_array_is_named(X, message):
    with pytest.raises(MicrodeltaError, match=message):
        data.from_arrays(X, [0, 1])


def test_columns_are_judged_by_the_trained_ranges(table):
    a, b = NOISE, 500 + NOISE[::-1]
    model = microdelta.fit(data.select(table(a=a, b=b, y=a + b)), microdelta.Options(epochs=1))
    with pytest.raises(MicrodeltaError, match="start in column 2, not 1"):
        data.for_model(table(False, ms=[100, 200], a=a[:2], b=b[:2]), model, need_targets=False)
    assert not data.for_model(table(a=a, b=b, y=a), model).notes
    assert "training: b. " in data.for_model(table(a=a, b=1000 * b, y=a), model).notes[0]


@pytest.mark.parametrize("labels", [("1.1", "1.2", "1.10"), ("5 kg", "10 kg"), ("0.50", "2.25")])
def test_numbers_as_labels_keep_their_spelling(tmp_path, labels):
    rows = "".join(f"{a},{labels[row % len(labels)]}\n" for row, a in enumerate(NOISE))
    found = data.select(data.read(write(tmp_path / "f.csv", "a,label\nboot\n" + rows)))
    assert found.answers.tolist() == [labels[row % len(labels)] for row in range(40)]


def test_a_label_that_a_spreadsheet_shortened_is_still_known(tmp_path):
    model = microdelta.train(pd.DataFrame({"a": NOISE}), ["0.50", "2.25"] * 20, epochs=1)
    later = data.read(write(tmp_path / "f.csv", "a;label\n1,5;0,5\n2,5;2,25\n"))
    assert data.for_model(later, model).answers.tolist() == ["0.50", "2.25"]


def test_a_class_that_loses_most_of_its_rows_is_named(table):
    peak = np.where((np.arange(40) % 2 == 0) & (np.arange(40) > 7), np.nan, NOISE)
    notes = data.select(table(a=NOISE, peak=peak, y=["sit", "walk"] * 20)).notes
    assert notes[1].startswith('16 of 20 "sit" rows are left out')


@pytest.mark.parametrize(
    ("name", "values", "is_class"),
    [
        ("gap (cm)", [10, 20, 30, 40], False),
        ("grams", [0, 100, 200, 500], False),
        ("true_weight", [0, 100, 200, 500], False),
        ("pH", [4, 7, 10, 7], False),
        ("temperature", [0, 1, 2, 1], True),
        ("error", [0, 100, 200, 500], True),
        ("label", ["5 kg", "10 kg"] * 2, True),
    ],
)
def test_repeated_reference_values_are_a_quantity(table, name, values, is_class):
    found = data.select(table(adc=NOISE, **{name: values * 10}))
    assert (found.labels is not None) == is_class


def test_a_new_model_finds_its_labels_in_a_column_of_any_name(table):
    model = microdelta.new({"adc": (-3, 3)}, labels=["wet", "dry"])
    found = data.for_model(table(adc=NOISE, soil=["wet", "dry"] * 20, by=["ann"] * 40), model)
    assert list(found.answers[:2]) == ["wet", "dry"]


@pytest.mark.parametrize(
    ("given", "named"), [({"lags": 2}, "--lags"), ({"task": "regress"}, "--task")]
)
def test_an_option_for_quantities_is_named_beside_a_target_of_text(table, given, named):
    with pytest.raises(MicrodeltaError, match=f'"soil" holds text.*"dry", and {named}'):
        data.select(table(adc=NOISE, soil=["dry", "wet"] * 20), **given)
