"""What a model remembers of its data: units, the rate of readings, and text inputs."""

import numpy as np
import pandas as pd
import pytest

import microdelta
from microdelta import MicrodeltaError, data
from support.tables import command, command_json, write

RANDOM = np.random.default_rng(0)
TEMPERATURES = RANDOM.uniform(0, 40, 40).round(1)
FORMS = {
    "cells": ("temp,state\n", "{} {unit},{}\n"),
    "header": ("temp ({unit}),state\n", "{},{}\n"),
    "suffix": ("Temp_{unit},state\n", "{},{}\n"),
    "row of units": ("temp,state\n{unit},\n", "{},{}\n"),
    "pairs": ("", "temp: {}{unit}, state: {}\n"),
}


def temperatures(path, form, unit):
    header, row = FORMS[form]
    rows = (row.format(t, "hot" if t > 20 else "ok", unit=unit) for t in TEMPERATURES)
    return write(path, header.format(unit=unit) + "".join(rows))


def trained(paths, **options):
    dataset = data.select(data.read(paths), window=options.get("window"))
    model = microdelta.fit(dataset, microdelta.Options(**options))
    return microdelta.Model.from_bytes(model.to_bytes())


@pytest.fixture(scope="module", params=["cells", "header"])
def celsius(request, tmp_path_factory):
    return trained(
        temperatures(tmp_path_factory.mktemp("c") / "c.csv", request.param, "°C"), epochs=1
    )


@pytest.mark.parametrize("form", FORMS)
def test_another_unit_is_refused_and_another_spelling_is_not(celsius, tmp_path, form):
    with pytest.raises(MicrodeltaError, match="in °F, and the model was trained on °C"):
        data.for_model(data.read(temperatures(tmp_path / "f.csv", form, "°F")), celsius)
    same = data.for_model(data.read(temperatures(tmp_path / "f.csv", form, "degC")), celsius)
    assert same.x[:, 0].tolist() == TEMPERATURES.tolist()


@pytest.mark.parametrize(
    "words", ["eval", "predict", "learn", "learn --port sim", "verify --port sim"]
)
def test_every_command_refuses_it(celsius, tmp_path, words):
    celsius.save(tmp_path / "m.npz")
    result = command(
        *words.split(), tmp_path / "m.npz", temperatures(tmp_path / "f.csv", "cells", "°F")
    )
    assert result.exit_code == 1 and "°F" in result.stderr and "°C" in result.stderr


def test_so_does_a_frame(celsius):
    with pytest.raises(MicrodeltaError, match="in °F, and the model was trained on °C"):
        celsius.learn(pd.DataFrame({"temp [°F]": [70.0]}), ["hot"])
    assert len(celsius.predict(pd.DataFrame({"temp [C]": [20.0]}))) == 1


def test_training_files_must_agree(tmp_path):
    paths = [temperatures(tmp_path / f"{unit}.csv", "header", unit) for unit in "CF"]
    with pytest.raises(MicrodeltaError, match=r"is in F in .*F\.csv, but in C before"):
        data.select(data.read(paths))


def test_a_targets_unit_counts_too(tmp_path):
    text = "counts,mass\n" + "".join(f"{t},{t / 3:.2f} kg\n" for t in TEMPERATURES)
    model = trained(write(tmp_path / "f.csv", text), epochs=1)
    with pytest.raises(MicrodeltaError, match="in lb, and the model was trained on kg"):
        data.for_model(data.read(write(tmp_path / "f.csv", text.replace("kg", "lb"))), model)


CLOCKS = {
    "millis": lambda t: (1000 * t).round(),
    "timestamp": lambda t: (1e6 * t).round(),
    "time (s)": lambda t: t + RANDOM.uniform(0, 0.002, len(t)),
    "time": lambda t: (1.7e12 + 1000 * t).round(),
    "when": lambda t: pd.Timestamp("2024-03-14 23:59:59") + pd.to_timedelta(t, "s"),
}


def recording(clock, hertz):
    return pd.DataFrame(
        {clock: CLOCKS[clock](np.arange(128) / hertz), "acc": RANDOM.normal(size=128)}
    )


@pytest.fixture(scope="module")
def at_200_hz(tmp_path_factory):
    folder = tmp_path_factory.mktemp("rate")
    for label in ("ok", "fault"):
        recording("millis", 200).to_csv(folder / f"{label}.csv", index=False)
    return trained(folder, window=16, epochs=1)


@pytest.mark.parametrize("clock", CLOCKS)
def test_another_rate_is_refused(at_200_hz, tmp_path, clock):
    def use(hertz):
        recording(clock, hertz).to_csv(tmp_path / "ok.csv", index=False)
        return data.for_model(data.read(tmp_path / "ok.csv"), at_200_hz)

    assert len(use(208)) == 128 and len(at_200_hz.predict(recording(clock, 208)))
    calls = at_200_hz.predict, at_200_hz.feed.for_board
    for attempt in (
        use,
        *(lambda hertz, call=call: call(recording(clock, hertz)) for call in calls),
    ):
        with pytest.raises(MicrodeltaError, match=r"at (100|99\.9) Hz, .* trained on 200 Hz"):
            attempt(100)


def test_a_text_column_is_an_input(tmp_path):
    kinds, torque = RANDOM.choice([*"LMH"], 200), RANDOM.uniform(0, 10, 200).round(2)
    wear = torque + np.select([kinds == "L", kinds == "H"], [20, 5])
    frame = pd.DataFrame({"torque": torque, "type": kinds, "wear": wear})
    frame.to_csv(tmp_path / "f.csv", index=False)
    found = command_json("train", tmp_path / "f.csv", "-o", tmp_path / "m.npz")
    model = microdelta.load(tmp_path / "m.npz")
    assert found["inputs"] == ["torque", "type"]
    assert model.conventions.word_places(model.inputs) == [(1, ("H", "L", "M"))]
    assert model.predict([[5, "L"], [5, "m"], [5, "H"]]) == pytest.approx([25, 5, 10], abs=0.5)
    assert model.predict({"type": "H", "torque": 5}) == model.predict((5, "H"))
    assert data.from_arrays(frame[["torque", "type"]]).inputs == model.inputs
    with pytest.raises(MicrodeltaError, match="one of H, L, M, and X has 'X'"):
        model.predict([[5, "X"]])
    later = data.for_model(
        data.read(write(tmp_path / "g.csv", "type,torque\nX,1\nL,2\n")), model, False
    )
    assert later.x.tolist() == [[2, 0, 1, 0]] and 'type is "X"' in later.notes[0]


def test_text_that_repeats_the_class_is_no_input(tmp_path):
    rows = (
        f"{t},{'none' if t < 20 else ('heat', 'wear')[int(t > 30)]},{int(t >= 20)}\n"
        for t in TEMPERATURES
    )
    table = data.read(write(tmp_path / "f.csv", "temp,failure type,failed\n" + "".join(rows)))
    assert data.select(table).inputs == ("temp",)
