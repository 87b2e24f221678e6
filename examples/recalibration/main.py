"""A cheap gas sensor on a Pico that keeps itself true to an instrument that is seldom there.

The sensor is on GP26 and a thermometer on GP27. Whenever the instrument is plugged into UART 0,
it sends its own measurement as a line of text. Until there is a model, this prints a row for each
of those. Record them through the whole range of gas and temperature, then train and deploy:

    microdelta record -o recordings --label calibration
    microdelta train recordings --task regress -o gas.npz
    microdelta deploy gas.npz

From then on it prints an estimate each second, and learns from the instrument as the sensor ages.
"""

import time

from machine import ADC, UART

sensor, thermometer = ADC(26), ADC(27)
instrument = UART(0, 9600, timeout_char=20)


def reference():
    """The instrument's latest measurement, or None if it has sent no whole one."""
    lines = (instrument.read() or b"").split(b"\n")
    try:
        return float(lines[-2])
    except (IndexError, ValueError):
        return None


try:
    import udelta

    model = udelta.load("gas", autosave_s=3600)  # flash wears, so at most once an hour
except (ImportError, ValueError):  # not deployed yet
    model = None

while True:
    reading = sensor.read_u16(), thermometer.read_u16()
    truth = reference()
    if model:
        print(f"{model.predict(reading):.1f} ppm")
    if truth is not None and model:
        model.learn(reading, truth)
    elif truth is not None:
        print(f"sensor: {reading[0]}, thermometer: {reading[1]}, ppm: {truth}")
    if model:
        udelta.poll(1000)  # a second's sleep, in which the laptop can watch and pull
    else:
        time.sleep(1)
