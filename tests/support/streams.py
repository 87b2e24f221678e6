"""Simulated sensors: gestures with rest between them, and vibration."""

import numpy as np

from microdelta_firmware.model.features import Statistics, Tones
from microdelta_firmware.model.features.tones import MAX_SEGMENT
from microdelta_firmware.model.scaling import Scaling
from microdelta_firmware.model.window import READING_HIGH, Trigger, Window

GRAVITY = np.array([0, 0, 4096])
NOISE = 12
# How far each axis swings in a gesture, over its time t from 0 to 1.
SHAPES = {
    "circle": lambda t: [np.sin(2 * np.pi * t), 1 - np.cos(2 * np.pi * t), 0 * t],
    "punch": lambda t: [2 * np.sin(2 * np.pi * t), 0 * t, 0.3 * np.sin(np.pi * t)],
    "shake": lambda t: [0 * t, np.sin(8 * np.pi * t), np.sin(8 * np.pi * t)],
    "lift": lambda t: [-0.5 * np.sin(np.pi * t), 0 * t, -2 * np.sin(2 * np.pi * t)],
}


def rest(rng, count):
    """An accelerometer that lies still, (count, 3), in counts."""
    return np.round(GRAVITY + rng.normal(0, NOISE, (count, 3))).astype(np.int64)


def gesture(rng, name):
    """One recording, of its own speed and size, with a little rest at each end."""
    if name not in SHAPES:
        return rest(rng, rng.integers(50, 80))
    t = np.linspace(0, 1, rng.integers(40, 70))
    swing = np.pad(np.transpose(SHAPES[name](t)), ((rng.integers(3, 10), 3), (0, 0)))
    return rest(rng, len(swing)) + np.round(swing * rng.uniform(1500, 2500)).astype(np.int64)


def gestures(rng, names, each):
    """(recordings, labels)"""
    labels = list(names) * each
    return [gesture(rng, name) for name in labels], labels


def with_rest(rng, recordings, count=90):
    """One stream, and for each reading its recording's number, or -1 for rest."""
    parts, owners = [], []
    for number, recording in enumerate(recordings):
        parts += [rest(rng, count), recording]
        owners += [-1] * count + [number] * len(recording)
    return np.concatenate([*parts, rest(rng, count)]), np.array(owners + [-1] * count)


def vibration(rng, cycles, count, channels=1):
    """A tone of so many cycles to the reading, at any strength and phase, with noise."""
    angle = 2 * np.pi * cycles * np.arange(count)[:, None] + rng.uniform(0, 7, channels)
    return rng.uniform(0.5, 2) * np.sin(angle) + rng.normal(0, 0.2, (count, channels))


def tones(*each):
    return Tones(np.array(each))


KINDS = (
    Statistics(parts=4, paired=True),
    tones((0, 1 << 15, 8), (2, 5000, 7), (1, 1, MAX_SEGMENT)),
)


def window_of(channels=3, length=23, hop=0, kinds=KINDS, piece=1):
    """A window with no training behind it, whose readings are its own counts."""
    scaling = Scaling.around(np.zeros(channels), np.ones(channels), 0, READING_HIGH)
    trigger = Trigger(np.unique([0, channels - 1]), 2, 300, 4, 5, *((0, 0) if hop else (3, 2)))
    return Window(scaling, length, hop, tuple(kinds), trigger, piece)
