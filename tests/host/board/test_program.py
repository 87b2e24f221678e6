"""A user's whole program, run on recorded readings."""

import numpy as np
import pytest

import microdelta
from microdelta import MicrodeltaError
from microdelta.board import ProgramFailed
from support.boards import power_on
from support.boards_in_use import contents
from support.installed import X, ask, small_model

CONTROLLER = """
import os, time, udelta
from machine import PWM, Pin, Timer
from sensor import read
model, led, motor = udelta.load("m"), Pin("LED", Pin.OUT), PWM(Pin(16))
with open("settings.txt", "w") as file:
    file.write("spoiled")
os.mkdir("logs")
os.remove("old/keep.txt")
os.rmdir("old")
def step(timer):
    reading = read()
    label = model.predict(reading)
    led(label == "air")
    motor.duty(1023 * (label != "air"))
    model.learn(reading, label)
    model.save()
    print("at", time.time() - began)
began = time.time()
Timer(period=3_600_000, callback=step)
"""


def write(folder, **sources):
    for name, source in sources.items():
        (folder / f"{name}.py").write_text(source)
    return folder / "main.py"


def test_a_program_is_fed_and_seen_and_the_files_are_put_back(board, flash, tmp_path):
    (flash / "settings.txt").write_text("mine")
    (flash / "old").mkdir()
    (flash / "old/keep.txt").write_text("mine too")
    board.learn(small_model("words"), X[:1], ["air"])
    before, twin = contents(flash), board.pull("m")
    main = write(tmp_path, main=CONTROLLER, sensor="def read():\n    raise OSError")
    run = board.run(main, feed={"read": X[:6]})
    expected = [twin.learn([row], twin.predict([row]))[0] for row in X[:6]]
    assert run.predicted == expected and len(set(expected)) > 1
    assert run.pins == {"LED": [int(label == "air") for label in expected]}
    assert run.pwm == {16: [65535 * (label != "air") for label in expected]}
    assert [int(float(line[3:])) // 3600 for line in run.printed] == [1, 2, 3, 4, 5, 6]
    assert [event.reading for event in run.events[::3]] == [1, 2, 3, 4, 5, 6]
    assert contents(flash) == before and not (flash / "logs").exists()


def test_on_a_32_bit_board_with_no_runtime(tmp_path):
    source = """
from machine import *
import utime
class Imu:
    def read(self): return 1 / 0
bus, button = I2C(0), Pin(2, Pin.IN, Pin.PULL_UP)
try:
    while True:
        bus.writeto(0x48, b"\\x05")
        print(Imu().read(), ADC(Pin(26)).read_u16(), bus.readfrom(0x48, 1)[0], button(), end=";")
        utime.sleep(100)
finally:
    Pin(3).off()
"""
    inputs = {"adc": {26: np.array([7.0, 8.0, 9.0])}, "i2c": {(0x48, 5): [b"\x03", b"\x04"]}}
    with power_on("m0") as port:
        with microdelta.connect(port) as board:
            main = write(tmp_path, main=source)
            run = board.run(main, feed={"Imu.read": (0.5, None, 1)}, **inputs)
        assert ask(port, "__import__('os').listdir()") == []
    assert (run.printed, run.pins) == (["0.5 7 3 1;None 8 4 1;"], {3: [0]})


def test_a_traceback_names_the_programs_own_line(board, tmp_path):
    main = write(
        tmp_path, main="def read():\n    pass\n    pass\nwhile True:\n    print(1 // read())"
    )
    with pytest.raises(ProgramFailed, match=r'"main.py", line 5[^"]*ZeroDivision') as failed:
        board.run(main, feed={"read": [1, 0]})
    assert failed.value.outcome.printed == ["1"] and "rig" not in str(failed.value)


def test_the_time_limit_says_where_the_program_was(board, flash, tmp_path):
    main = write(tmp_path, main="open('made', 'w').close()\nwhile True: pass")
    with pytest.raises(ProgramFailed, match=r'(?s)after 0.5 s.*"main.py", line 2'):
        board.run(main, seconds=0.5)
    assert not (flash / "made").exists()


def test_a_bare_except_does_not_hide_the_end(board, tmp_path, monkeypatch):
    monkeypatch.setattr("microdelta.board.program.running._CLEAN_UP_SECONDS", 0.1)
    source = "def read(): pass\nwhile True:\n try: print(read())\n except: print('oops')"
    assert board.run(write(tmp_path, main=source), feed={"read": [1, 2]}).printed == ["1", "2"]


@pytest.mark.parametrize(
    ("source", "inputs", "message"),
    [
        ("def read(): pass", {"feed": {"reed": [1]}}, "no function 'reed'.*read"),
        ("def read(:", {}, "not valid Python"),
        ("", {"adc": {26: [[1, 2]]}}, "one number at a time"),
        ("", {"adc": [1, 2]}, "as a dict"),
        ("import machine\nmachine.ADC(27).read_u16()", {"adc": {26: 5}}, "ADC 27 has no readings"),
    ],
)
def test_a_mistake_is_named(board, tmp_path, source, inputs, message):
    with pytest.raises(MicrodeltaError, match=message):
        board.run(write(tmp_path, main=source), **inputs)
