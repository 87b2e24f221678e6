"""What the names of files and folders say: labels, takes and sensors."""

import numpy as np
import pytest

import microdelta
from microdelta import MicrodeltaError, data
from support.tables import write

NOISE = np.random.default_rng(0).normal(size=(40, 2)).round(2)
TAKE = "x,y\n" + "".join(f"{x},{y}\n" for x, y in NOISE)


@pytest.fixture
def folder(tmp_path):
    def read(names, text=TAKE):
        for name in names.split():
            write(tmp_path / f"{name}.csv", text)
        return data.read(tmp_path)

    return read


@pytest.mark.parametrize(
    ("names", "labels"),
    [
        ("up.4k2m9xq1 up.4k2n0ab7 down.4k2p3cd5", "down up"),
        ("up.4k2m9xq1 down.4k2p3cd5", "down up"),
        ("2024-03-14_09-01-00_up 2024-03-14_09-02-00_down 20240315_up", "down up"),
        ("up_a3f9c2 up_77e0b1 down_0c1d2e", "down up"),
        ("001_up 002_down 003_up", "down up"),
        ("up_take1 up_take2 down_take1", "down up"),
        ("run1 run2 walk1", "run walk"),
        ("swipe_left swipe_right tap", "swipe_left swipe_right tap"),
        ("fan.on.1 fan.on.2 fan.off.1", "fan.off fan.on"),
        (
            "up/up1-2024-03-14_09-01-00/a up/up2-2024-03-14_09-02-00/a down/x-2024-03-14/a",
            "down up",
        ),
        ("up/take1/a up/take2/a down/take1/a", "down up"),
        ("up/1/a up/2/a down/1/a", "down up"),
        ("up1/a up2/a down1/a", "down up"),
        ("up-2024-03-14/a up-2024-03-15/a down-2024-03-14/a", "down up"),
        ("day1/up day1/down day2/up day2/down", "down up"),
        ("ann/up/1 ann/down/1 bo/up/1", "down up"),
        ("load0/B007/a load0/B014/a load1/B007/a", "B007 B014"),
        ("speed1/a speed2/a", "speed1 speed2"),
    ],
)
def test_takes_are_no_classes(folder, names, labels):
    assert data.select(folder(names), window=5).labels == tuple(labels.split())


@pytest.mark.parametrize(
    "names",
    [
        "0000 0001 0002",
        " ".join(map(str, range(20))),
        "run1 run2",
        "walk_001 walk_002",
        "run1/log run2/log",
        "LOG_1 LOG_2",
        "2024-03-14 2024-03-15",
        "take1/data1 take2/data1",
    ],
)
def test_names_that_only_count_are_refused(folder, names):
    with pytest.raises(MicrodeltaError, match="only number the takes"):
        data.select(folder(names), window=5)


def test_runs_with_a_quantity_of_their_own(folder):
    found = data.select(folder("run1 run2", TAKE.replace("x,y", "gas,to_done")), window=5)
    assert (found.inputs, found.targets, found.labels) == (("gas",), ("to_done",), None)


def test_a_model_finds_its_labels_above_a_folder_of_one_take(folder, tmp_path):
    table = folder("up/take1/a down/take1/a")
    model = microdelta.fit(data.select(table), microdelta.Options(epochs=1))
    assert set(data.for_model(data.read(tmp_path / "up"), model).answers) == {"up"}


def sensor(header, times, factor):
    return header + "\n" + "".join(f"{time},{time * factor % 7}\n" for time in times)


@pytest.mark.parametrize(
    ("first", "second", "names", "inputs"),
    [
        ("{}/Accelerometer", "{}/Gyroscope", "xx", ("Accelerometer x", "Gyroscope x")),
        ("{}_1_acc", "{}_1_gyro", "xx", ("acc x", "gyro x")),
        ("{}/left", "{}/right", "ab", ("a", "b")),
    ],
)
def test_a_file_for_each_sensor_is_joined_on_time(tmp_path, first, second, names, inputs):
    for label in ("up", "down"):
        fast, slow = range(0, 400, 10), range(1, 300, 20)
        write(tmp_path / f"{first.format(label)}.csv", sensor(f"millis,{names[0]}", fast, 1))
        write(tmp_path / f"{second.format(label)}.csv", sensor(f"millis,{names[1]}", slow, 3))
    write(tmp_path / "up/Metadata.csv", "version,device name\n3,phone\n")
    found = data.select(data.read(tmp_path), window=5)
    assert (found.inputs, found.labels) == (inputs, ("down", "up"))
    assert found.x[:4].tolist() == [[0, 3], [10 % 7, 3], [20 % 7, 63 % 7], [30 % 7, 63 % 7]]
    assert len(found) == 2 * 33  # the slower sensor stopped early


def test_sensors_with_no_time_in_common_are_refused(tmp_path):
    write(tmp_path / "acc.csv", sensor("millis,x", range(0, 400, 10), 1))
    write(tmp_path / "gyro.csv", sensor("millis,x", range(9000, 9400, 10), 1))
    with pytest.raises(MicrodeltaError, match="no times in common"):
        data.read(tmp_path)
