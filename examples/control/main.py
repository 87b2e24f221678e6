"""A joint that learns its own feed-forward torque while it moves. See docs/control.md.

    microdelta new -o feedforward.npz --input speed=-12:12 --input acceleration=-60:60 \
        --target torque=-3:3
    microdelta deploy feedforward.npz
    mpremote cp joint.py main.py : + run main.py

It prints the tracking error with feedback alone, while it learns, and with learning stopped.
"""

import math
from array import array

from joint import PERIOD_S, Joint

import udelta

STIFFNESS, DAMPING = 20.0, 0.8  # the feedback controller, which must be stable on its own
MOST_TORQUE = 8.0  # the driver's limit, N m
LOST = 0.3  # rad: further off than this, something is in the way

joint, model = Joint(), udelta.load("feedforward")
plan, ahead, lesson = array("f", [0, 0]), array("f", [0]), array("f", [0])


def planned(t):
    """The angle at time t. Its speed and acceleration go into `plan`."""
    slow, fast = 4 * t, 9.1 * t
    plan[0] = 6 * math.cos(slow) + 3.64 * math.cos(fast)
    plan[1] = -24 * math.sin(slow) - 33.124 * math.sin(fast)
    return 1.5 * math.sin(slow) + 0.4 * math.sin(fast)


def move(start_s, seconds, helped, learning):
    """Follow the plan, and give the RMS error in mrad."""
    squares, periods = 0.0, round(seconds / PERIOD_S)
    for period in range(periods):
        angle, speed = joint.measure()
        error = planned(start_s + period * PERIOD_S) - angle
        feedback = STIFFNESS * error + DAMPING * (plan[0] - speed)
        if helped:
            model.predict_into(plan, ahead)
        torque = ahead[0] + feedback
        joint.drive(max(-MOST_TORQUE, min(MOST_TORQUE, torque)))
        # What feedback had to add is what the model missed, unless the joint cannot follow.
        if learning and abs(torque) < MOST_TORQUE and abs(error) < LOST:
            lesson[0] = torque
            model.learn(plan, lesson)
        squares += error * error
        joint.wait()
    return 1000 * math.sqrt(squares / periods)


try:
    print(f"feedback alone: {move(0, 5, helped=False, learning=False):.1f} mrad")
    print(f"learning: {move(5, 20, helped=True, learning=True):.1f} mrad")
    print(f"frozen: {move(25, 5, helped=True, learning=False):.1f} mrad")
finally:
    joint.drive(0)
model.save()  # only at rest: a write to flash stalls the loop
