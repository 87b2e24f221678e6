"""Gestures from an MPU-6050 on a Pico (SDA on GP4, SCL on GP5), with a "teach it" button on GP15.

Until there is a model, or with the button held at power-on, this prints readings. Record each
gesture ten times or so, a recording each time, then train and deploy:

    microdelta record -o recordings --label circle
    microdelta train recordings --window file -o gestures.npz
    microdelta deploy gestures.npz

From then on it names each gesture. Make one of your own and press the button, a few times over,
and it knows that one too. Or give it a name from the laptop: `microdelta teach gestures wave`.
"""

from array import array

from machine import I2C, Pin

IMU = 0x68
# Wake up; 100 readings a second, filtered to 44 Hz; a range of 8 g; flag each new reading.
SETTINGS = ((0x6B, 1), (0x1A, 3), (0x19, 9), (0x1C, 0x10), (0x38, 1))
STATUS, ACCELERATION = 0x3A, 0x3B

i2c = I2C(0, sda=Pin(4), scl=Pin(5))
button = Pin(15, Pin.IN, Pin.PULL_UP)  # 0 while pressed
flag, raw, reading = bytearray(1), bytearray(6), array("h", [0, 0, 0])


def read():
    """Wait for the next reading. The sensor keeps the time, so recording and use share a rate."""
    flag[0] = 0
    while not flag[0] & 1:
        i2c.readfrom_mem_into(IMU, STATUS, flag)
    i2c.readfrom_mem_into(IMU, ACCELERATION, raw)
    for axis in range(3):
        reading[axis] = ((raw[2 * axis] << 8 | raw[2 * axis + 1]) ^ 0x8000) - 0x8000
    return reading


def show_readings():
    while True:
        x, y, z = read()
        print(f"x: {x}, y: {y}, z: {z}")


def recognise(model):
    was_pressed = False
    while True:
        label = model.push(read())
        if label is not None:
            print(label)
        pressed = not button.value()
        if pressed and not was_pressed:
            teach(model)
        was_pressed = pressed
        udelta.poll()


def teach(model):
    try:
        model.learn(None, "mine")  # None: the latest gesture
        model.save()
        print("Learned.")
    except ValueError as error:  # there has been no gesture yet
        print(error)


for register, value in SETTINGS:
    i2c.writeto_mem(IMU, register, bytes([value]))
try:
    import udelta

    model = udelta.load("gestures")
except (ImportError, ValueError):  # not deployed yet
    model = None
if model and button.value():
    recognise(model)
else:
    show_readings()
