"""Getting leave to stop a board's program."""

import sys

from microdelta_firmware.errors import MicrodeltaError

_CURE = "Add --stop (in Python, stop=True) to let this command stop the program and start it again."


class NotStopped(MicrodeltaError):
    """The board's program would have had to be stopped, and has been left running."""


def refuse(why: str) -> None:
    raise NotStopped(f"{why} It was left as it is. {_CURE}")


def ask(why: str) -> None:
    """On a terminal; with nobody to ask, the answer is no."""
    if not (sys.stdin and sys.stdin.isatty()):
        refuse(why)
    print(f"{why}\nStop the program for this command? [y/N]", file=sys.stderr, flush=True)
    if sys.stdin.readline().strip().lower() not in ("y", "yes"):
        refuse(why)
