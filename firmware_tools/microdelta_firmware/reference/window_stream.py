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


def reports(window: Window, readings: Ints) -> Iterator[tuple[int, slice]]:
    """For scaled readings pushed one by one: how many were in at each report, and its stretch.

    Motion starts a run and rest ends it. A run of fixed windows reports at each hop. A run of
    whole recordings reports when it ends, or when the board can hold no more of it.
    """
    trigger = window.trigger
    distance = movement(readings[:, trigger.channels], trigger.lag).sum(axis=1)
    running = not window.whole
    age = moved = still = 0
    for pushed, moves in enumerate((distance > trigger.threshold).tolist(), start=1):
        if not running:
            if not moves:
                continue
            running, age, moved = True, min(trigger.lead, pushed - 1), 0
        age += 1
        moved += moves
        still = 0 if moves else still + 1
        resting, enough, full = (
            still >= trigger.patience,
            moved >= trigger.least,
            age == window.length,
        )
        if window.whole:
            if resting or full:
                running = False
                if enough:
                    yield pushed, slice(pushed - age, pushed - max(still - trigger.tail, 0))
        elif resting and not enough:
            running = False
        elif full:
            yield pushed, slice(pushed - age, pushed)
            age, moved = age - window.hop, 0
