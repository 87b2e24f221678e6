"""Files that state their own layout, and files that are not read."""

import io
import json
import wave

import numpy as np
import pytest
import soundfile

from microdelta import MicrodeltaError, data
from microdelta.data import limits
from microdelta.data.select.overview import overview
from support.tables import numbers, write

ROWS = [[0.5, 1.25], [0.375, 1.5], [0.625, -1.125], [0.25, 1.75]] * 3


def saved(save, *arrays, **named):
    save(file := io.BytesIO(), *arrays, **named)
    return file.getvalue()


def sound(values, rate=8000, **options):
    return saved(soundfile.write, values, rate, **{"format": "WAV", **options})


def acquisition(values=ROWS, **payload):
    sensors = [{"name": "accX", "units": "m/s2"}, {"name": "accY", "units": "N/A"}]
    payload = {"interval_ms": 16, "sensors": sensors, "values": values, **payload}
    return json.dumps({"protected": {"ver": "v1"}, "signature": "00", "payload": payload})


def labview(times="No", between="\t", point=".", segments=1):
    each = "||" if times == "Multi" else "|"
    heading = ["", "Channels|2|", f"Y_Unit_Label|V{each}N|", f"Delta_X|1.0E-2{each}1.0E-2|"]
    heading += [
        "***End_of_Header***||",
        f"X_Value|bridge{each.replace('||', '|X_Value|')}force|Comment",
    ]
    lines = ["LabVIEW Measurement|", "Writer_Version|2", "Time|09:00:00.5", "***End_of_Header***|"]
    for row, (a, b) in enumerate(ROWS):
        lines += heading * (row % (len(ROWS) // segments) == 0)
        x = "" if times == "No" else f"{row / 100:.6f}"
        lines.append(f"{x}|{a:.3f}|{f'{x}|' * (times == 'Multi')}{b:.3f}" + "|loose" * (row == 5))
    return "\r\n".join(lines).replace(".", point).replace("|", between) + "\r\n"


ARFF = """% Made up
@RELATION 'two kinds'
@attribute "user" {"1", "2"}
@attribute 'mean, x'\tNUMERIC
@attribute peak real
@attribute class{ sit , 'walk, fast' }

@data
1,1.5,?,sit
% between the rows
2, 2.5, 400, 'walk, fast'
1,3.5,500,"sit",{2}
{1 4.5, 3 'walk, fast'}
1,2
"""
SIDE_NOTES = "".join(
    f"{note},{(row - 5) * 1e-5:.9f},  {a},\n"
    for row, (note, (a, _)) in enumerate(
        zip(
            ["Record Length,1.2e+01,", "Source,CH2,", "Vertical Units,V,", *[",,"] * 9],
            ROWS,
            strict=True,
        )
    )
)
RECORDS = [{"a": a, "b": b} for a, b in ROWS]
SAMPLES = {
    "table.json": json.dumps(RECORDS).encode(),
    "f.wav": sound(np.array(ROWS) / 2),
    "f.npy": saved(np.save, ROWS),
    "f.npz": saved(np.savez, X=ROWS, y=["a", "b"] * 6),
    "f.json": acquisition().encode(),
    "f.lvm": labview("One").encode(),
    "f.arff": ARFF.encode(),
    "f.csv": SIDE_NOTES.encode(),
}


@pytest.fixture
def read(tmp_path):
    return lambda name, content: data.read(write(tmp_path / name, content))


def rate(table):
    return overview(table)["files"][0]["rate"]


def test_a_wav_file_gives_its_counts(read):
    counts = np.array([0, 1, -1, 32767, -32768], "<i2")
    with wave.open(file := io.BytesIO(), "wb") as writer:
        writer.setparams((1, 2, 16000, 0, "NONE", ""))
        writer.writeframes(counts.tobytes())
    table = read("f.WAV", file.getvalue())
    assert (table.column("sound").numbers.tolist(), rate(table)) == (counts.tolist(), 16000)


@pytest.mark.parametrize("kind", ["WAV", "WAVEX"])
@pytest.mark.parametrize("subtype", ["PCM_U8", "PCM_24", "PCM_32", "FLOAT"])
def test_every_depth_has_one_scale(read, kind, subtype):
    table = read("f.wav", sound([[0.5, -0.25], [0, 0.125]], format=kind, subtype=subtype))
    assert (table.names, numbers(table)) == (["left", "right"], [[16384, -8192], [0, 4096]])


def test_numpy_arrays(read):
    assert numbers(read("f.npy", saved(np.save, np.asfortranarray(ROWS, ">f4")))) == ROWS
    fields = np.array([(1.5, b"on"), (2.5, b"off")], [("volts", "f4"), ("state", "S3")])
    found = data.select(read("f.npy", saved(np.save, fields)))
    assert (found.inputs, found.answers.tolist()) == (("volts",), ["on", "off"])


def test_recordings_and_their_labels_in_one_npz(read):
    x = np.random.default_rng(0).normal(size=(4, 10, 3))
    table = read("f.npz", saved(np.savez_compressed, y=["up", "down"] * 2, X=x, rate=100))
    found = data.select(table, window="file")
    assert np.array_equal(found.x, x.reshape(40, 3))
    assert found.recording.tolist() == np.repeat(range(4), 10).tolist()
    assert found.answers[::10].tolist() == ["up", "down"] * 2


def test_edge_impulse_recordings(tmp_path):
    for name in ("wave.4k2m9xq1", "wave.json.4k2n0ab7.ingestion-5d8c.s1", "idle.1.cbor.1q53q102"):
        write(tmp_path / f"{name}.json", acquisition())
    write(tmp_path / "settings.json", '{"gain": 2}')
    table = data.read(tmp_path)
    found = data.select(table, window=4)
    assert (found.labels, found.x[:12].tolist(), rate(table)) == (("idle", "wave"), ROWS, 62.5)
    assert (found.inputs, found.conventions.units) == (("accX", "accY"), {"accX": "m/s2"})


def test_one_sensors_values_may_be_flat(read):
    assert numbers(read("f.json", acquisition([3, 4], sensors=[{"name": "audio"}]))) == [[3], [4]]


@pytest.mark.parametrize("times", ["No", "One", "Multi"])
@pytest.mark.parametrize("form", [{}, {"point": ","}, {"between": ","}, {"segments": 6}])
def test_labview(read, times, form):
    table = read("f.lvm", labview(times, **form))
    found = data.select(table, window=4)
    assert np.c_[found.x, found.y].tolist() == ROWS
    assert (found.inputs, found.conventions.units) == (("bridge",), {"bridge": "V", "force": "N"})
    assert (rate(table), table.skipped) == (pytest.approx(100), ())
    assert not found.recording.any()


def test_arff(read):
    table = read("f.arff", ARFF)
    found = data.select(table)
    assert (table.column("user").kind, found.inputs) == ("text", ("mean, x", "peak"))
    assert found.x.tolist() == [[2.5, 400], [3.5, 500], [4.5, 0]]
    assert found.answers.tolist() == ["walk, fast", "sit", "walk, fast"]
    assert [line.line for line in table.skipped] == [10, 14]


def test_arff_with_spaces_between_values(read):
    text = "@relation r\n@attribute a real\n@attribute b real\n@data\n1.5 2\n3  4\n"
    assert numbers(read("f.arff", text)) == [[1.5, 2], [3, 4]]


def test_a_scope_with_its_settings_beside_the_readings(read):
    table = read("f.csv", SIDE_NOTES)
    uses = [(c["name"], c["unit"], c["use"]) for c in overview(table)["column_details"]]
    assert uses == [("time", "s", "unused: timestamp"), ("CH2", "V", "unused")]
    assert table.column("CH2").numbers.tolist() == [a for a, _ in ROWS]


def test_a_scope_with_its_settings_in_the_header(read):
    header = "X,CH1,CH2,Start,Increment,\nSequence,Volt,Volt,-2.0e-03,1.0e-05\n"
    table = read("f.csv", header + "".join(f"{i},{a},{b},\n" for i, (a, b) in enumerate(ROWS)))
    found = data.select(table)
    assert (found.inputs, found.targets, rate(table)) == (("CH1",), ("CH2",), pytest.approx(1e5))


@pytest.mark.parametrize(
    ("header", "names"),
    [
        ("x-axis,1,2\nsecond,Volt,Volt\n", ["1", "2"]),
        (
            "Model,MSO2024\nSample Interval,1e-06,\nRecord Length,12,\nTIME,CH1,CH2\n",
            ["CH1", "CH2"],
        ),
    ],
)
def test_a_scopes_settings_are_no_rows(read, header, names):
    table = read("f.csv", header + "".join(f"{i}e-6,{a},{b}\n" for i, (a, b) in enumerate(ROWS)))
    found = data.select(table)
    assert ([*found.inputs, *found.targets], np.c_[found.x, found.y].tolist()) == (names, ROWS)


@pytest.mark.parametrize(
    "value",
    [
        RECORDS,
        {"device": "a", "readings": RECORDS},
        [["a", "b"], *ROWS],
        {"a": [a for a, _ in ROWS], "b": [b for _, b in ROWS]},
    ],
)
def test_json_that_is_one_table(read, value):
    table = read("f.json", json.dumps(value))
    assert (table.names, numbers(table)) == (["a", "b"], ROWS)


NOISE = np.random.default_rng(0).normal(0, 30, 2000)


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        *(
            ("f.dat", NOISE.astype(t).tobytes(), "is a binary file")
            for t in ("i2", "i4", "f4", "f8")
        ),
        ("f.mat", b"MATLAB 5.0 MAT-file\0\1", "binary MATLAB file. Save"),
        ("f.wav", SAMPLES["f.wav"][:20], "not a readable WAV"),
        ("f.wav", sound(np.zeros(0)), "is empty"),
        ("f.npy", saved(np.save, np.array([{}], object)), "not a readable NumPy file"),
        ("f.npy", saved(np.save, [1j]), "holds complex"),
        ("f.npz", saved(np.savez, train=ROWS, test=ROWS[1:]), r"train \(12, 2\), test \(11, 2\)"),
        ("f.json", acquisition([[1, 2], [3]]), "a value for each sensor"),
        ("f.json", acquisition()[:-30], "not a whole Edge Impulse"),
        ("f.log", "".join(f">v:{i}:1.5;{i + 1}:2.5\n" for i in range(20)), "no rows of numbers"),
        ("f.lvm", labview() + "X_Value\tother\n", "different channels"),
        ("f.arff", ARFF.partition("1,1.5")[0], "f.arff is an ARFF file with no"),
    ],
    ids=lambda value: str(value)[:12],
)
def test_refusals_are_one_line_that_names_the_cause(read, name, content, message):
    with pytest.raises(MicrodeltaError, match=message) as caught:
        read(name, content)
    assert str(caught.value).isprintable()


@pytest.mark.parametrize("name", SAMPLES)
def test_every_format_keeps_to_the_limits(read, monkeypatch, name):
    monkeypatch.setitem(limits.LIMITS, "values", 10)
    with pytest.raises(MicrodeltaError, match="limit of 10 values"):
        read(name, SAMPLES[name])


@pytest.mark.parametrize("name", SAMPLES)
def test_any_damage_gives_a_table_or_a_message(read, name, rounds=60):
    random = np.random.default_rng(0)
    for _ in range(rounds):
        content = bytearray(SAMPLES[name])
        for place in random.integers(len(content), size=random.integers(1, 4)):
            size, put = random.choice([0, 1, 1, 9, 999]), random.choice([*b"\0\xff\n\t,'\"{-09e"])
            content[place : place + size] = bytes([put])
        try:
            table = read(name, bytes(content))
        except MicrodeltaError as error:
            assert name in str(error)
        else:
            assert overview(table, window=2)["rows"] == len(table) > 0
