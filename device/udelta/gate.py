"""Lets one thread at a time into a model's jobs, where threads can run side by side."""

import sys
import time
from _thread import allocate_lock
from collections.abc import Callable
from typing import Any


class Gate:
    patience_ms = 3000  # far longer than any call to machine code

    def __init__(self) -> None:
        lock = allocate_lock()
        self.locked, self.acquire, self.release = lock.locked, lock.acquire, lock.release

    def alone(self, job: Callable[[Any, Any], Any]) -> Callable[[Any, Any], Any]:
        # No jump is made while the lock is held, so a soft timer never finds its own thread in.
        def call(first: Any, second: Any) -> Any:
            if self.locked():
                self.wait()
            self.acquire()
            try:
                return job(first, second)
            finally:
                self.release()

        return call

    def wait(self) -> None:
        """Until the lock is free: `acquire` alone would have no deadline."""
        _ = [self]  # a hard interrupt, which would wait for the very call that it stops, fails here
        start = time.ticks_ms()
        while self.locked():
            if time.ticks_diff(time.ticks_ms(), start) > self.patience_ms:
                if sys.platform not in ("linux", "darwin"):
                    raise RuntimeError("Another thread keeps this model busy. Nothing was changed.")
                self.release()  # there a Ctrl-C can strike just as the lock is taken
