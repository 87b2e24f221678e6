"""A board, borrowed from its program: stopped with nothing lost, used, and started again."""

import json
import re
import time
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from typing import Any, TypeVar

from microdelta_firmware.board.link import scripts
from microdelta_firmware.board.link.calls import CallError, Link
from microdelta_firmware.board.link.port import Line, Lost, Restarted
from microdelta_firmware.board.link.repl import RUN_SECONDS, SMALLEST_RING, Repl, ScriptError
from microdelta_firmware.compiler.targets import MPY_VERSION, OLDEST_FIRMWARE
from microdelta_firmware.errors import MicrodeltaError
from udelta.link_frames import IDLE_MS

T = TypeVar("T")

ATTEMPTS = 5
# Input rings in bytes, by sys.platform. The virtual board's pty never drops a byte.
RINGS = {"rp2": 512, "mimxrt": 512, "nrf": 512, "esp32": 260, "pyboard": 260, "esp8266": 256}
SIM_RING = 2048

_ESP_ROM_LOG = re.compile(rb"rst:0x|ESP-ROM:|rst cause:")
_TOO_SOON = (
    "The board restarted as its port was opened or its program was stopped, so what it had learned "
    "since its last save is gone. Load models with autosave_s, or call save() in main.py."
)
_RUNTIME_NOTE = re.compile(rb"udelta: ([^\r\n]*)\r?\n")

_RUNTIME_REFUSAL = re.compile(r"ValueError\(.([A-Z].*\.).,?\)")  # a repr; these say what to do


@dataclass(frozen=True)
class Facts:
    """What a board says of itself after a soft reset."""

    version: tuple[int, ...]
    machine: str
    platform: str
    mpy: int  # sys.implementation._mpy
    free_heap: int
    folder: str  # of the udelta package, whether or not it is there yet
    installed: list[str]  # that folder's links and __init__ files
    entries: int  # in that folder
    binary_input: bool


@dataclass(frozen=True)
class Program:
    """The program that was running, as it was left by Ctrl-C."""

    free_heap: int
    kernels: list[str]  # the modules of the models that it had loaded


class Session:
    """Do all work through `attempt`, which sees it through resets and a failing line."""

    def __init__(self, line: Line, notify: Callable[[str], None]) -> None:
        self.line = line
        self.notify = notify
        self.loaded: str | None = None  # the kernel imported since the last soft reset
        self._repl = Repl(line)
        self._link: Link | None = None  # while the board is serving
        self._imported = False
        self._stopped = False  # we have interrupted the program
        self._taken = False  # and saved its models, so the board may be reset
        self._was_lost = False
        self._watchdog = False
        self._told: set[str] = set()
        self.facts: Facts
        self.program: Program | None = None

    def attempt(self, work: Callable[[], T]) -> T:
        """`work` is run again from its start if the board is lost, so it must bear that."""
        for _ in range(ATTEMPTS):
            try:
                if not self._taken:
                    self._take_over()
                return work()
            except Lost as error:
                cause, self._taken, self._was_lost = str(error), False, True
                if isinstance(error, Restarted) and self.program is None:
                    self._tell(_TOO_SOON)
                self._tell(f"Lost the board ({cause}); starting this step again.")
            except (CallError, ScriptError) as error:
                raise MicrodeltaError(explain(error)) from error
            except MicrodeltaError:
                raise
            except BaseException:  # such as Ctrl-C, in the middle of an exchange
                self._link = None
                self._imported = False
                raise
        advice = "Run `microdelta deploy`, which replaces damaged files"
        if self.program is None:
            advice = "If main.py calls machine.reset() at Ctrl-C, take that out"
        raise MicrodeltaError(
            f"The board on {self.line.name} was lost {ATTEMPTS} times ({cause}). "
            f"Check its cable and power supply. {advice}."
        )

    def close(self) -> None:
        """Start main.py again. After a rescue that failed, the board's RAM is left alone."""
        if self._stopped and not self.line.is_sim and not self.line.broken:
            with suppress(Lost, MicrodeltaError):
                if not self._taken:
                    self._rescue()
                self._repl.restart()
        self._taken = self._stopped = False

    def run(self, script: str) -> Any:
        """Run a script (see scripts.py) in the REPL."""
        self._to_repl()
        return self._repl.run(script)

    def call(self, *command: object, **options: Any) -> bytes:
        """As `Link.call`, with the link installed and started as needed."""
        link = self._link
        if link is None or time.monotonic() - link.last_heard > IDLE_MS / 2000:
            link = self._serve()
        try:
            return link.call(*command, **options)
        finally:
            for note in _RUNTIME_NOTE.findall(link.parser.noise):
                self._tell(note.decode(errors="replace"))
            link.parser.noise = b""

    def ask(self, *command: object, **options: Any) -> Any:
        """A call whose output is JSON, or empty."""
        return json.loads(self.call(*command, **options) or "null", strict=False)

    def refresh(self) -> None:
        """Soft-reset. Nothing else frees an ESP32's machine code, or drops an old runtime."""
        self._to_repl()
        self._repl.soft_reset()
        self._imported, self.loaded = False, None
        self._feed()
        self._repl.send(scripts.KEEP_HEAP_WHOLE)

    @property
    def has_link(self) -> bool:
        return f"{scripts.link_module().name}.mpy" in self.facts.installed

    def _take_over(self) -> None:
        if self.line.broken:
            self.line.reopen()
        self._rescue()
        self._taken = True
        self.refresh()
        self.facts = Facts(*self._repl.run(scripts.DESCRIBE))
        if not self.line.is_sim:
            self._repl.ring = RINGS.get(self.facts.platform, SMALLEST_RING)
        _check_firmware(self.facts)

    def _rescue(self) -> None:
        """Stop the program, and save what its models have learned."""
        self._link = None
        self._repl.forget()
        self._repl.ring = SIM_RING if self.line.is_sim else SMALLEST_RING
        self._stopped = False
        heard = self._repl.interrupt()
        self._stopped = True
        if self._was_lost:  # a watchdog in a local variable shows itself only by biting
            self._watchdog |= b"OKTrue" in self._repl.send(scripts.WAS_BITTEN)
        elif _ESP_ROM_LOG.search(heard):
            self._tell(_TOO_SOON)
        self._feed()
        try:
            self._find_watchdog()
            program = Program(*self._repl.run(scripts.RESCUE))
        except ScriptError as error:
            program = Program(0, [])
            if b"OKFalse" not in self._repl.send(scripts.USES_UDELTA):
                self._stopped = False
                raise MicrodeltaError(
                    f"The board could not save what its program has learned ({error}), so it has "
                    "been stopped but not reset. Free some flash or RAM with `mpremote resume`, "
                    "or reset the board to give that up. Then run the command again."
                ) from error
        self.program = self.program or program

    def _find_watchdog(self) -> None:
        found, implementation = self._repl.run(scripts.FIND_WATCHDOG)
        if implementation != "micropython":
            self._taken = True
            raise MicrodeltaError(
                f"The board on {self.line.name} runs {implementation}, not MicroPython. "
                "Install MicroPython from https://micropython.org/download."
            )
        self._watchdog |= found
        self._feed()

    def _feed(self) -> None:
        if self._watchdog:
            self._repl.send(scripts.STRETCH_WATCHDOG)

    def _to_repl(self) -> None:
        """From the link, or from wherever the time between two steps has left the board."""
        self._link = None
        said = self._repl.interrupt()
        if b">>> " in said:
            raise Restarted("it restarted")
        self._feed()

    def _serve(self) -> Link:
        if not self._imported:
            self._import_link()
        command = f"_d.clear();_link.serve({'_w' if self._watchdog else ''})\x04"
        for _ in range(ATTEMPTS):
            self._to_repl()
            self.line.write(command.encode())
            link = Link(self.line, self._repl.ring)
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


def _check_firmware(facts: Facts) -> None:
    if facts.version < OLDEST_FIRMWARE or (facts.mpy & 0xFF) != MPY_VERSION:
        raise MicrodeltaError(
            f"The board has MicroPython {'.'.join(map(str, facts.version))}, and microdelta needs "
            "1.20 or a later 1.x that loads .mpy files. See https://micropython.org/download."
        )
    if not facts.binary_input:
        raise MicrodeltaError(
            "This firmware was built without sys.stdin.buffer, which the link needs. "
            "Use `microdelta export`, and copy the files with mpremote."
        )
    if "__init__.py" in facts.installed:
        raise MicrodeltaError(
            f"{facts.folder}/__init__.py on the board would hide microdelta's runtime, and is "
            "not a file that microdelta wrote. Move it away, and run the command again."
        )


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
