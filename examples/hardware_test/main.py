"""A Pico that drives a motor on GP16 until a vibration sensor on GP26 hears it wear.

test_motor.py tests it, and `microdelta watch motor` shows what it hears as it runs.
"""

import time

from machine import ADC, PWM, Pin

import udelta

PERIOD_US = 1000
DUTY = 40000

sensor = ADC(26)
model = udelta.load("motor", min_confidence=0.6)
motor = PWM(Pin(16))
motor.freq(20_000)
udelta.poll()  # the first call is slow, so it comes before the motor starts
motor.duty_u16(DUTY)
health = None
due = time.ticks_us()
while True:
    due = time.ticks_add(due, PERIOD_US)
    time.sleep_us(max(0, time.ticks_diff(due, time.ticks_us())))
    label = model.push(sensor.read_u16())
    if label is not None and label != health:
        health = label
        print("The motor is", health)
        if health == "worn":
            motor.duty_u16(0)
    udelta.poll()
