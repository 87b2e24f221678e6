"""A simulated joint with inertia and friction, so that main.py runs on a board with nothing wired.

For a real one, keep these three methods, and read your encoder and set your driver in them.
"""

import math

PERIOD_S = 0.001
INERTIA = 0.016  # kg m^2


class Joint:
    def __init__(self):
        self.angle = self.speed = self.torque = 0.0

    def measure(self):
        """(angle in rad, speed in rad/s)."""
        return self.angle, self.speed

    def drive(self, torque):
        self.torque = torque

    def wait(self):
        """Until the next period starts. Here that moves the simulation on."""
        speed = self.speed
        sticking = 0.4 + 0.2 * math.exp(-speed * speed)  # friction is highest just above rest
        friction = 0.08 * speed + sticking * speed / (abs(speed) + 0.02)
        self.speed += PERIOD_S * (self.torque - friction) / INERTIA
        self.angle += PERIOD_S * self.speed
