"""Lets one thread at a time into a model's jobs, where threads can run side by side."""

import sys
import time
from collections.abc import Callable
from typing import Any

_PATIENCE_MS = 10_000  # far longer than any job, in bytecode too


def gate(lock: Any) -> Callable[[Any], Any]:
    """What a model has as `_alone`. Made in loading.py, it would keep all that code in RAM."""
    return lambda job: _gated(lock, job)


def _gated(lock: Any, job: Callable[[Any, Any], Any]) -> Callable[[Any, Any], Any]:
    # No jump is made while the lock is held, so a soft timer never finds its own thread in.
    def call(first: Any, second: Any) -> Any:
        if lock.locked():
            _wait(lock)
        lock.acquire()
        try:
            return job(first, second)
        finally:
            lock.release()

    return call


def _wait(lock: Any) -> None:
    """`acquire` has no deadline. A hard interrupt, which would wait in vain, cannot make a list."""
    start = [time.ticks_ms()]
    while lock.locked():
        if time.ticks_diff(time.ticks_ms(), start[0]) > _PATIENCE_MS:
            if sys.platform == "rp2":
                raise RuntimeError("Another thread keeps this model busy. Nothing was changed.")
            lock.release()  # the unix port's Ctrl-C can strike just as it is taken
