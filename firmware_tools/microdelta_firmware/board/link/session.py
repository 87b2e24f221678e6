"""One command's hold on a board: beside its running program if that polls, else in its place."""

import json
import re
import time
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from typing import Any, TypeVar

from microdelta_firmware.board.link import presence, scripts
from microdelta_firmware.board.link.calls import CallError, Link
from microdelta_firmware.board.link.facts import SIM_RING, Facts, check_firmware
from microdelta_firmware.board.link.live import LiveLink, Printed
from microdelta_firmware.board.link.port import Line, Lost, Restarted
from microdelta_firmware.board.link.presence import State
from microdelta_firmware.board.link.repl import (
    RUN_SECONDS,
    SMALLEST_RING,
    Repl,
    ScriptError,
    check_for_other_firmware,
)
from microdelta_firmware.board.link.takeover import Program, Takeover
from microdelta_firmware.errors import MicrodeltaError
from udelta.link_frames import IDLE_MS, LIVE_VERSION

T = TypeVar("T")

ATTEMPTS = 5
_STALE_SECONDS = IDLE_MS / 1000 / 2  # of silence, after which the board may soon give the link up
KNOCK_SECONDS = 2.5  # enough for a program that polls once a second, or is still starting
HASTY_KNOCK_SECONDS = 0.6  # where the program may be stopped anyway

_RUNTIME_NOTE = re.compile(rb"udelta: ([^\r\n]*)\r?\n")
_RUNTIME_REFUSAL = re.compile(r"ValueError\(.([A-Z].*\.).,?\)")  # a repr; these say what to do


class NeedsStop(Exception):
    """This cannot be done beside a running program. The text is a sentence that says why."""


@dataclass(frozen=True)
class Manners:
    """How a board's own program is treated."""

    stop: bool  # it may be stopped unasked
    ask: Callable[[str], None]  # else this is told why it must be, and raises to refuse
    start: bool  # main.py is started at the end, even if it was not running
    printed: Callable[[str], None]  # is given each line that a live program prints


class Session:
    """Do all work through `attempt`, which sees it through resets and a failing line."""

    def __init__(self, line: Line, notify: Callable[[str], None], manners: Manners) -> None:
        self.line = line
        self.notify = notify
        self.repl = Repl(line)
        self.loaded: str | None = None  # the kernel imported since the last soft reset
        self.found: State | None = None  # what the board was doing when we came
        self.live = False  # whether calls go to a running program
        self.calls = 0  # made so far; each ends any stream before it
        self.facts: Facts
        self._manners = manners
        self._may_stop = manners.stop or line.is_sim
        self._takeover = Takeover(self.repl, self._tell)
        self._printed = Printed(manners.printed)
        self._link: Link | None = None  # while the board is serving
        self._state: State | None = None  # what it does now, or did before we took its place
        self._taking = False  # from the decision to take the program's place
        self._imported = False
        self._told: set[str] = set()

    @property
    def program(self) -> Program | None:
        return self._takeover.program

    def attempt(self, work: Callable[[], T]) -> T:
        """`work` is run again from its start if the board is lost, or if its program turns out to
        be in the way. So it must bear that.
        """
        for _ in range(ATTEMPTS):
            try:
                self._reach()
                return work()
            except NeedsStop as need:
                self._decide_to_stop(str(need))
            except Lost as error:
                cause, self._link = str(error), None
                if self._taking:
                    self._takeover.lost(error)
                self._tell(f"Lost the board ({cause}); starting this step again.")
            except (CallError, ScriptError) as error:
                raise MicrodeltaError(explain(error)) from error
            except MicrodeltaError:
                raise
            except BaseException:  # such as Ctrl-C, in the middle of an exchange
                self._drop_link()
                self._imported = False
                raise
        advice = "Run `microdelta deploy`, which replaces damaged files"
        if self._taking and self.program is None:
            advice = "If main.py calls machine.reset() at Ctrl-C, take that out"
        raise MicrodeltaError(
            f"The board on {self.line.name} was lost {ATTEMPTS} times ({cause}). "
            f"Check its cable and power supply. {advice}."
        )

    def close(self) -> None:
        """Leave the board as it was found. After a rescue that failed, its RAM is left alone."""
        self._drop_link()
        if self._takeover.at_prompt and not self.line.is_sim and not self.line.broken:
            with suppress(Lost, MicrodeltaError):
                self._takeover.give_back(self._manners.start)
        self._takeover.at_prompt = False

    def need_stop(self, why: str) -> None:
        """For work that cannot be done beside a running program. `why` is a sentence."""
        if self.live:
            raise NeedsStop(why)

    def run(self, script: str) -> Any:
        """Run a script (see scripts.py) in the REPL."""
        self.to_repl()
        return self.repl.run(script)

    def call(self, *command: object, **options: Any) -> bytes:
        """As `Link.call`, with the link installed and started as needed."""
        link = self._ready_link()
        try:
            return link.call(*command, **options)
        finally:
            for note in _RUNTIME_NOTE.findall(link.parser.noise):
                self._tell(note.decode(errors="replace"))
            link.parser.noise = b""

    def stream(self, *command: object, **options: Any) -> Iterator[bytes]:
        """As `Link.stream`. The next call ends one that is left unfinished."""
        return self._ready_link().stream(*command, **options)

    def ask(self, *command: object, **options: Any) -> Any:
        """A call whose output is JSON, or empty."""
        return json.loads(self.call(*command, **options) or "null", strict=False)

    def refresh(self) -> None:
        """Soft-reset. Nothing else frees an ESP32's machine code, or drops an old runtime."""
        self.to_repl()
        self.repl.soft_reset()
        self._imported, self.loaded = False, None
        self._takeover.feed()
        self.repl.send(scripts.KEEP_HEAP_WHOLE)

    def to_repl(self) -> None:
        """From the link, or from wherever the time between two steps has left the board."""
        self.need_stop("This needs the board to itself.")
        self._link = None
        said = self.repl.interrupt()
        if b">>> " in said:
            raise Restarted("it restarted")
        self._takeover.feed()

    def uninstall_link(self, folders: list[str]) -> None:
        """With the folders that were made for it, which `import udelta` would otherwise find."""
        self.run(scripts.link_module().uninstall(folders))
        self.facts.installed.clear()
        self._imported = False

    @property
    def has_link(self) -> bool:
        return self.live or f"{scripts.link_module().name}.mpy" in self.facts.installed

    @property
    def watchdog(self) -> str:
        """An expression, for the REPL, of the watchdog that has to be fed; or of None."""
        return "_w" if self._takeover.watchdog else "None"

    def _reach(self) -> None:
        if self.line.broken:
            self.line.reopen()
        if self.live and self._link and time.monotonic() - self._link.last_heard > _STALE_SECONDS:
            self._link = None  # the program may have given us up, or have ended
        if not self._taking and self._link is None:
            self._knock()
        if self._taking and not self._takeover.saved:
            self._take_over()

    def _knock(self) -> None:
        hasty = self._manners.stop and self._state is not State.LIVE
        answer = presence.knock(self.line, HASTY_KNOCK_SECONDS if hasty else KNOCK_SECONDS)
        self._state, self.live, self.loaded = answer.state, False, None
        self.calls += 1
        self.found = self.found or answer.state
        if answer.state is State.STOPPED:
            self._taking = True
        elif answer.state is State.RUNNING:
            check_for_other_firmware(self.line.name, answer.heard)
            doing = "is running" if answer.heard else "is silent: if it is a board, it is running"
            self._decide_to_stop(
                f"{self.line.name} {doing} a program that does not call udelta.poll()."
            )
        elif answer.version != LIVE_VERSION:
            self._decide_to_stop("The board's program polls with another release's runtime.")
        else:
            self._printed.add(answer.heard)
            self._link = link = LiveLink(self.line, SMALLEST_RING, self._printed)
            self.live = True
            self.facts = Facts(*self.ask("facts"))
            link.fit(self._ring)

    def _decide_to_stop(self, why: str) -> None:
        self._drop_link()
        self._ask(why)
        self._taking, self.live = True, False

    def _ask(self, why: str) -> None:
        if not self._may_stop:
            self._manners.ask(why)
            self._may_stop = True

    def _drop_link(self) -> None:
        link, self._link = self._link, None
        if isinstance(link, LiveLink) and not self.line.broken:
            with suppress(Lost, MicrodeltaError):
                link.leave()

    def _take_over(self) -> None:
        self._link = None
        self.repl.ring = SIM_RING if self.line.is_sim else SMALLEST_RING
        self._takeover.stop(self._state is not State.STOPPED, self._found_timers)
        self.refresh()
        self.facts = Facts(*self.repl.run(scripts.DESCRIBE))
        self.repl.ring = self._ring
        check_firmware(self.facts)

    def _found_timers(self) -> None:
        self.found = State.RUNNING
        self._ask("The board is at its prompt, but its program's timers or threads may be running.")

    @property
    def _ring(self) -> int:
        return SIM_RING if self.line.is_sim else self.facts.ring

    def _ready_link(self) -> Link:
        link, self.calls = self._link, self.calls + 1
        if link and (self.live or time.monotonic() - link.last_heard < _STALE_SECONDS):
            return link
        if not self._imported:
            self._import_link()
        command = f"_d.clear();_link.serve({self.watchdog})\x04"
        for _ in range(ATTEMPTS):
            self.to_repl()
            self.line.write(command.encode())
            link = Link(self.line, self.repl.ring)
            if link.greeted(RUN_SECONDS / 3):
                self._link = link
                return link
        raise Lost("the link does not start")

    def _import_link(self) -> None:
        module, folder = scripts.link_module(), self.facts.folder
        if not (self.has_link and self.run(module.load(folder))):
            self.run(module.install(folder))
            if not self.run(module.load(folder)):
                raise ScriptError("OSError('the flash gave back other bytes than were written')")
            self.facts.installed.append(f"{module.name}.mpy")
        self._imported = True

    def _tell(self, note: str) -> None:
        if note not in self._told:
            self._told.add(note)
            self.notify(note)


def explain(error: CallError | ScriptError) -> str:
    """An exception on the board, with what to do about it."""
    exception = str(error)
    if sentence := _RUNTIME_REFUSAL.fullmatch(exception):
        return sentence[1]
    if exception.startswith("MemoryError"):
        advice = "It is out of RAM: train with a smaller --hidden or --replay, or trim boot.py."
    elif re.match(r"OSError\(28\b", exception):
        advice = "Its flash is full: free some, with `microdelta remove` or mpremote."
    elif re.match(r"OSError\((13|30)\b", exception):
        advice = "Its flash is read-only: make it writable."
    else:
        advice = "Reset it, and run `microdelta deploy` again."
    return f"The board raised {exception}. {advice}"
