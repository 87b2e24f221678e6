"""Running a user's program under test: its feeds, and what it is seen to do.

This and the other rig_ modules are on a board only during a test, beside a file for each feed.
"""

import json
import sys
from typing import Any

EVENT = "\x1e"  # begins a line of JSON: [readings taken, kind, name, value]
_NAMES = {"nan": float("nan"), "inf": float("inf")}

feeds: dict[Any, "Feed"] = {}  # by (kind, name)
watchdog: Any = None  # the board's own, which must not bite during a test


class Feed:
    """A file with the repr of a value on each line. The program ends when it asks for one more."""

    most = 0  # values taken from any one feed

    def __init__(self, path: str, steady: bool) -> None:
        self._file = open(path)  # noqa: SIM115
        self._steady = steady  # it has one value, for ever
        self._line = self._file.readline()
        self._taken = 0

    def peek(self) -> Any:
        if not self._line:
            emit("end")
            raise SystemExit
        keep_alive()
        return eval(self._line, _NAMES)

    def take(self) -> Any:
        value = self.peek()
        if not self._steady:
            self._line = self._file.readline()
            self._taken += 1
            Feed.most = max(Feed.most, self._taken)
        return value


def take(kind: str, name: Any, otherwise: Any = None) -> Any:
    feed = feeds.get((kind, name))
    return feed.take() if feed else otherwise


def emit(kind: str, name: Any = None, value: Any = None) -> None:
    sys.stdout.write(EVENT + json.dumps((Feed.most, kind, name, value)) + "\n")


def keep_alive() -> None:
    if watchdog:
        watchdog.feed()


def inherit(module: Any, names: dict[str, Any]) -> None:
    """Give a stand-in module's `names` all that it has not replaced of the real one."""
    for name in dir(module):
        if name[0] != "_" and name not in names:
            names[name] = getattr(module, name)
