"""A motor's health on a Pico, from a vibration sensor on GP26. test_motor.py tests its model."""

import time

from machine import ADC

import udelta

PERIOD_US = 1000

sensor = ADC(26)
model = udelta.load("motor", min_confidence=0.6)
health = None
due = time.ticks_us()
while True:
    due = time.ticks_add(due, PERIOD_US)
    time.sleep_us(max(0, time.ticks_diff(due, time.ticks_us())))
    label = model.push(sensor.read_u16())
    if label is not None and label != health:
        health = label
        print("The motor is", health)
