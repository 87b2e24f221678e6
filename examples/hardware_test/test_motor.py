"""A hardware-in-the-loop test of main.py and its model, with simulated vibration for recordings.

pytest test_motor.py                                  # on a new virtual board
pytest test_motor.py --microdelta-port /dev/ttyACM0   # on yours
"""

from pathlib import Path

import numpy as np
import pytest

import microdelta
from microdelta.pytest_plugin import assert_agree

RATE_HZ, WINDOW = 1000, 128
TONES_HZ = {"sound": 50, "worn": 58}


def recordings(each, seed):
    """Windows of ADC counts (count, readings, 1), and their labels."""
    rng = np.random.default_rng(seed)
    labels = list(TONES_HZ) * each
    turns = np.outer([TONES_HZ[label] for label in labels], np.arange(WINDOW) / RATE_HZ)
    tones = np.sin(2 * np.pi * (turns + rng.random((len(labels), 1))))
    counts = tones * rng.uniform(2000, 8000, (len(labels), 1)) + rng.normal(32768, 500, tones.shape)
    return counts.round()[:, :, None], labels


@pytest.fixture(scope="module")
def model(board):
    trained = microdelta.train(*recordings(50, seed=0), window=WINDOW)
    board.deploy(trained, name="motor")
    return trained


def test_the_board_computes_what_the_laptop_does(board, model):
    assert_agree(board, model, *recordings(5, seed=1))


def test_it_hears_a_worn_bearing(board, model):
    X, labels = recordings(10, seed=2)
    assert list(board.predict(model, X)) == labels


def test_main_py_stops_the_motor_when_the_bearing_wears(board, model):
    sound, worn = recordings(1, seed=3)[0]
    run = board.run(Path(__file__).with_name("main.py"), adc={26: np.vstack([sound, sound, worn])})
    assert run.printed == ["The motor is sound", "The motor is worn"]
    assert run.pwm[16] == [40000, 0]
