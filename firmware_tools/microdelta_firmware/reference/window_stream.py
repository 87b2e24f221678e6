"""Which stretches of a live stream a board reports on."""

from collections.abc import Iterator

import numpy as np

from microdelta_firmware.model.scaling import Ints
from microdelta_firmware.model.window import Window


def movement(readings: Ints, lag: int) -> Ints:
    """How far each scaled reading (readings, channels) is from the one `lag` before it."""
    distance = np.zeros_like(readings)
    distance[lag:] = np.abs(readings[lag:] - readings[:-lag])
    return distance


class Runs:
    """Motion starts a run and rest ends it. A run of fixed windows reports at each hop. A run of
    whole recordings reports when it ends, or when the board can hold no more of it.
    """

    def __init__(self, window: Window) -> None:
        self._window, self._running = window, not window.whole
        self._pushed = self._age = self._moved = self._still = 0

    def step(self, moves: bool) -> slice | None:
        """Take the next reading. A report gives its stretch of all the readings so far."""
        window, trigger = self._window, self._window.trigger
        self._pushed += 1
        if not self._running:
            if not moves:
                return None
            self._running, self._age, self._moved = True, min(trigger.lead, self._pushed - 1), 0
        self._age += 1
        self._moved += moves
        self._still = 0 if moves else self._still + 1
        resting, enough = self._still >= trigger.patience, self._moved >= trigger.least
        full, start = self._age == window.length, self._pushed - self._age
        if window.whole:
            self._running = not (resting or full)
            if enough and not self._running:
                return slice(start, self._pushed - max(self._still - trigger.tail, 0))
        elif resting and not enough:
            self._running = False
        elif full:
            self._age, self._moved = self._age - window.hop, 0
            return slice(start, self._pushed)
        return None


def moving(window: Window, readings: Ints) -> list[bool]:
    """Whether each scaled reading has moved enough to count."""
    trigger = window.trigger
    distance = movement(readings[:, trigger.channels], trigger.lag).sum(axis=1)
    return list((distance > trigger.threshold).tolist())


def reports(window: Window, readings: Ints) -> Iterator[tuple[int, slice]]:
    """For scaled readings pushed one by one: how many were in at each report, and its stretch."""
    runs = Runs(window)
    for pushed, moves in enumerate(moving(window, readings), start=1):
        if stretch := runs.step(moves):
            yield pushed, stretch
