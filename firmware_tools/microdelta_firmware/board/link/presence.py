"""Finding out what a board is doing, with no Ctrl-C and with keys that leave no trace."""

import time
from dataclasses import dataclass
from enum import StrEnum

from microdelta_firmware.board.link.calls import Parser
from microdelta_firmware.board.link.port import Line
from microdelta_firmware.board.link.repl import KEPT_BYTES, PROMPT
from udelta import link_frames as frames

# Space, Home, End, Backspace. The REPL and `input()` echo them and keep their line as it was. To
# the raw REPL, Home is Ctrl-A; to a program that polls, End is the knock. Another program leaves
# them in its input ring, so they are few.
_KNOCK = b" \x01" + bytes([frames.KNOCK]) + b"\b"
_ECHO = b" \b"
# Tab lists the names that begin with __ and repeats the prompt, which tells the REPL from input().
_ASK_PROMPT = b" __\t\b\b\b"
_PROMPTS = (b"\n>>> ", b"\n... ")
_ECHO_SECONDS = 0.5
_KNOCKS = 3


class State(StrEnum):
    LIVE = "live"  # a program that calls udelta.poll()
    RUNNING = "running"  # any other program
    STOPPED = "stopped"  # at a REPL


@dataclass(frozen=True)
class Presence:
    state: State
    heard: bytes  # what the board printed meanwhile
    version: int = 0  # of the live link


def knock(line: Line, seconds: float) -> Presence:
    """A board that has not answered after `seconds` is taken to be running a program.

    What a stopped board says may be left over from before a program began, so it must say it twice.
    """
    answer = _listen(line, seconds)
    return _listen(line, seconds) if answer.state is State.STOPPED else answer


def _listen(line: Line, seconds: float) -> Presence:
    parser, heard, knocks = Parser(), b"", 0
    deadline = time.monotonic() + seconds
    knock_at = 0.0
    while (now := time.monotonic()) < deadline:
        if now > knock_at and knocks < _KNOCKS:
            if heard or not knocks:  # noise may have spoiled the knock or its answer
                line.write(_KNOCK)
            elif knocks == 1:
                line.release_reset()
            knock_at, knocks = now + _ECHO_SECONDS, knocks + 1
        found = parser.feed(line.read())
        heard, parser.noise = (heard + parser.noise)[-KEPT_BYTES:], b""
        for kind, number, _ in found:
            if kind == frames.HELLO:
                return Presence(State.LIVE, heard, number)
        left_serving = (frames.AGAIN, 0, b"") in found  # an earlier command's link
        if left_serving or PROMPT in heard:
            return Presence(State.STOPPED, heard)
        if _ECHO in heard:
            return Presence(State.STOPPED if _is_repl(line) else State.RUNNING, heard)
    return Presence(State.RUNNING, heard)


def _is_repl(line: Line) -> bool:
    for _ in range(_KNOCKS):
        line.write(_ASK_PROMPT)
        said, deadline = b"", time.monotonic() + _ECHO_SECONDS
        while time.monotonic() < deadline:
            said = said[-KEPT_BYTES:] + line.read()
            if any(prompt in said for prompt in _PROMPTS):
                return True
    return False
