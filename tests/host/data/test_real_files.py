"""Public files, as their authors saved them."""

import numpy as np
import pytest

from microdelta import data
from support.tables import numbers

AIR_INPUTS = "PT08.S1(CO),PT08.S2(NMHC),PT08.S3(NOx),PT08.S4(NO2),PT08.S5(O3),T,RH,AH"


def test_air_quality_equals_the_clean_tables(shared_data):
    table = data.read(shared_data / "raw/AirQualityUCI.csv", missing=[-200])
    found = data.select(table, inputs=AIR_INPUTS, target="CO(GT)")
    task = shared_data / "tasks/air_quality"
    clean = data.select(data.read([task / "train.csv", task / "stream.csv"]))
    assert (len(table), len(table.columns), len(found)) == (9357, 15, 7344)
    assert np.array_equal(found.x, clean.x) and np.array_equal(found.y, clean.y)


def test_a_log_with_a_short_header(shared_data):
    table = data.read(shared_data / "raw/serial_logs/bmp388_putty.log")
    assert np.shape(numbers(table)) == (3394, 4)
    assert table.column("Press(kPa)").numbers[2] == 102.02
    assert data.select(table).inputs == ("Temp(C)", "Press(kPa)")


def test_a_log_of_pairs(shared_data):
    table = data.read(shared_data / "raw/serial_logs/motor_thrust_putty.log")
    assert table.names == [
        "PWM Percent",
        "Thrust",
        "Battery Voltage",
        "Current NEW",
        "Current",
        "RPM",
    ]
    assert (len(table), numbers(table)[0]) == (124, [0, 0.01, 25.91, -1.7, 0.3, 0])


def test_gestures_between_blank_lines(shared_data):
    table = data.read([shared_data / f"raw/serial_logs/{name}.csv" for name in ("punch", "flex")])
    found = data.select(table, window="file")
    assert (found.labels, np.bincount(found.recording).tolist()) == (("flex", "punch"), [119] * 20)


@pytest.mark.parametrize(
    ("folder", "inputs", "labels", "recordings"),
    [("magic_wand", 6, 5, 5), ("gestures/test", 3, 10, 150)],
)
def test_folders_of_recordings(shared_data, folder, inputs, labels, recordings):
    found = data.select(data.read(shared_data / "raw" / folder), window=30)
    assert (len(found.inputs), len(found.labels)) == (inputs, labels)
    assert len(set(found.recording)) == recordings
