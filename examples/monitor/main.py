"""Watch a machine with an MPU-6050 on a Pico (SDA on GP4, SCL on GP5), a lamp on GP16 and a button
on GP15. No recording is needed:

    microdelta new -o machine.npz --task anomaly --window 200 \\
        --input x=-32768:32767 --input y=-32768:32767 --input z=-32768:32767
    microdelta deploy machine.npz

Fix the sensor to the machine, and run that at each of its usual speeds, and stopped, for the first
five minutes. From then on the lamp lights when the machine shakes in another way. If that way is
normal too, hold the button for half a minute.
"""

from array import array

from machine import I2C, Pin

import udelta

LEARNING_WINDOWS = 300  # of a second each

IMU = 0x68
# Wake up; 200 readings a second, filtered to 94 Hz; a range of 2 g; flag each new reading.
SETTINGS = ((0x6B, 1), (0x1A, 2), (0x19, 4), (0x1C, 0), (0x38, 1))
STATUS, ACCELERATION = 0x3A, 0x3B

i2c = I2C(0, sda=Pin(4), scl=Pin(5))
lamp = Pin(16, Pin.OUT)
button = Pin(15, Pin.IN, Pin.PULL_UP)  # 0 while pressed
flag, raw, reading = bytearray(1), bytearray(6), array("h", [0, 0, 0])


def read():
    """Wait for the next reading. The sensor keeps the time."""
    flag[0] = 0
    while not flag[0] & 1:
        i2c.readfrom_mem_into(IMU, STATUS, flag)
    i2c.readfrom_mem_into(IMU, ACCELERATION, raw)
    for axis in range(3):
        reading[axis] = ((raw[2 * axis] << 8 | raw[2 * axis + 1]) ^ 0x8000) - 0x8000
    return reading


for register, value in SETTINGS:
    i2c.writeto_mem(IMU, register, bytes([value]))
model = udelta.load("machine")
was_alarm = False
while True:
    udelta.poll()  # so that `microdelta watch machine` and `teach` work
    alarm = model.push(read())
    if alarm is None:  # no window ends at this reading
        continue
    if not model.ready or model.steps < LEARNING_WINDOWS or not button.value():
        model.learn()
        alarm = False
    elif model.save():  # only after learning: a power cut then loses none of it
        print("Watching, after", model.steps, "windows of normal.")
    if alarm != was_alarm:
        print(f"Alarm: {model.unusual} is unusual." if alarm else "Normal.")
    lamp.value(alarm)
    was_alarm = alarm
