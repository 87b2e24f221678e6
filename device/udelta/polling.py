"""`udelta.poll()`: the board's end of the link beside a running program, in short steps."""

import gc
import os
import sys
import time
from collections.abc import Generator, Iterator
from typing import Any

import udelta
from udelta.link_calls import Calls
from udelta.link_commands import COMMANDS
from udelta.link_frames import (
    AGAIN,
    BUSY,
    BUSY_MS,
    DAMAGED,
    END,
    HELLO,
    IDLE_MS,
    KNOCK,
    LIVE_PAYLOAD,
    LIVE_VERSION,
    PROBED,
    encode,
)
from udelta.link_rows import held
from udelta.live_models import (
    commit,
    describe_own,
    make_copy,
    make_lasting,
    read_learned,
    release,
    reset_model,
    save_model,
    share,
    swap,
)
from udelta.live_port import Port, incoming
from udelta.live_saving import saver, unsaved
from udelta.live_watching import teach, watch

_TURN_US = 250  # no step is begun later than this in one poll, since some take a millisecond
_SLOW_LOOP_US = 3000  # a program that is away longer than this has time to spare,
_READING_US = 1300  # so reading, whose steps are short, goes on until this
_HOLD_MS = 60_000  # a copy is kept this long for a host that has fallen silent
_LONGEST_WAIT_MS = 100

_wanted: Any = incoming.ipoll  # gives something to iterate over if there is work; see `_wake`


def poll(ms: int = 0) -> None:
    """Serve the laptop for a moment. With `ms`, do so for that long, in place of a sleep."""
    for _ in _wanted(0):
        return _server.serve(ms)
    if ms:
        _server.serve(ms)


def _wake(awake: bool = True) -> None:
    """Awake, each poll is served. Asleep, only one that finds input, which is quicker to tell."""
    global _wanted
    _wanted = _always if awake else incoming.ipoll


def _always(_: int) -> tuple[int]:
    return (0,)


def _facts() -> tuple[Any, ...]:
    """As the host's script DESCRIBE gives them."""
    about: Any = sys.implementation
    machine, folder = getattr(about, "_machine", ""), udelta.FOLDER[:-1]
    return about.version[:3], machine, sys.platform, about._mpy, 0, folder, [], 1, True


def _free_ram() -> Generator[bytes, None, Any]:
    """Returns the bytes that are free, and the size of the heap."""
    gc.collect()
    yield b""
    free = gc.mem_free()
    yield b""
    return free, free + gc.mem_alloc()


def _room() -> tuple[int, int]:
    volume = os.statvfs(udelta.FOLDER[:-1])
    return volume[0], volume[4]  # a block's bytes; the free blocks


_COMMANDS = dict(
    COMMANDS,
    facts=_facts,
    runtime=lambda: udelta.version,
    heap=_free_ram,
    collect=gc.collect,
    room=_room,
    own=describe_own,
    learned=read_learned,
    copy=make_copy,
    lasting=make_lasting,
    share=share,
    commit=commit,
    swap=swap,
    release=release,
    save=save_model,
    reset=reset_model,
    watch=watch,
    teach=teach,
)


class _LiveServer:
    task: Any
    number: int

    """Its loops are generators: a function that large would seek a frame on the heap each call."""

    def __init__(self) -> None:
        self.port = Port()
        self.serving = False
        self.ms = 0  # that this poll is to last
        self.calls: Any = None  # from a knock on
        self.heard = self.spoke = time.ticks_ms()
        self.forget()
        self.turns = self.each_turn()

    def serve(self, ms: int) -> None:
        if not self.serving:  # a timer may poll, too
            self.ms = ms
            for _ in self.turns:
                return
            self.start_again()

    def start_again(self) -> None:
        """After an exception. The host must knock anew, so it never repeats half a step."""
        self.forget()
        try:
            self.turns = self.each_turn()
        except MemoryError:
            pass

    def each_turn(self) -> Iterator[None]:
        now, since = time.ticks_us, time.ticks_diff
        try:
            steps, port, left_at = self.each_step(), self.port, now()
            while True:
                self.serving = True
                _wake()
                began = now()
                reading_us = _READING_US if since(began, left_at) > _SLOW_LOOP_US else _TURN_US
                if self.ms:
                    self.linger(steps)
                while next(steps) and since(now(), began) < (
                    reading_us if port.count else _TURN_US
                ):
                    pass
                left_at = now()
                self.serving = False
                yield
        except MemoryError:
            pass
        finally:
            self.serving = False

    def linger(self, steps: Iterator[bool]) -> None:
        began = time.ticks_ms()
        while (left := self.ms - time.ticks_diff(time.ticks_ms(), began)) > 0:
            if not next(steps):
                incoming.poll(min(int(left), _LONGEST_WAIT_MS))

    def each_step(self) -> Iterator[bool]:
        """Does one small thing in each turn, and gives False if there was none to do."""
        reader = self.port.reader()
        while True:
            if self.task:
                for _ in self.task:
                    self.still_here()
                    yield True
                self.task, self.reply = None, self.calls.reply(self.number)
                self.heard = time.ticks_ms()
            elif self.reply and self.port.write(self.reply):
                self.reply, self.spoke = b"", time.ticks_ms()
            elif found := next(reader):
                self.heard = time.ticks_ms()
                if found == KNOCK:
                    self.greet()
                elif found == END:
                    self.take()
                else:
                    self.still_here()
            elif unsaved:
                try:
                    saver.step()
                except (OSError, MemoryError) as error:  # a full flash must not stop a control loop
                    print("udelta: autosave failed:", error)
            else:
                self.doze()
                yield False
                continue
            yield True

    def greet(self) -> None:
        self.forget()
        self.calls, self.reply = Calls(_COMMANDS, LIVE_PAYLOAD), encode(HELLO, LIVE_VERSION)

    def take(self) -> None:
        is_probe = not self.port.count
        frame = self.port.frame()
        if frame and self.calls:
            self.task, self.number = self.calls.take(*frame), frame[1]
        elif self.calls and not self.reply:
            self.reply = encode(AGAIN, PROBED if is_probe else DAMAGED)

    def still_here(self) -> None:
        """Tell the host so, if it has waited for long."""
        if not 0 <= time.ticks_diff(time.ticks_ms(), self.spoke) < BUSY_MS:
            self.port.write(encode(BUSY, 0))
            self.spoke = time.ticks_ms()

    def doze(self) -> None:
        """Give up what a host that has gone has left behind."""
        silence = time.ticks_diff(time.ticks_ms(), self.heard)
        under_way = self.reply or (self.calls and self.calls.call)
        if not (under_way or held[0]):
            _wake(bool(unsaved))
        elif silence > (IDLE_MS if under_way else _HOLD_MS):
            self.forget()

    def forget(self) -> None:
        calls, self.calls = self.calls, None
        self.task = None
        self.reply, self.number, self.port.count = b"", 0, 0
        release()
        if calls:
            calls.drop()


_server = _LiveServer()
saver.wake = _wake
udelta.saver = saver  # type: ignore[attr-defined]
