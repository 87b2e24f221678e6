"""Stopping a board's program with nothing lost, and leaving the board as it was found."""

import re
from collections.abc import Callable
from dataclasses import dataclass

from microdelta_firmware.board.link import scripts
from microdelta_firmware.board.link.port import Restarted
from microdelta_firmware.board.link.repl import Repl, ScriptError
from microdelta_firmware.errors import MicrodeltaError

_ESP_ROM_LOG = re.compile(rb"rst:0x|ESP-ROM:|rst cause:")
_MAIN_ENDED = re.compile(rb'MicroPython v?\d|Type "help\(\)"')  # the REPL's greeting follows it
_TOO_SOON = (
    "The board restarted as its port was opened or its program was stopped, so what it had learned "
    "since its last save is gone. Load models with autosave_s, or call save() in main.py."
)
_NOT_STARTED = (
    "What was running was not main.py's own loop, so nothing has been started in its place. "
    "Add --start to run main.py afterwards."
)


@dataclass(frozen=True)
class Program:
    """The program that was running, as it was left by Ctrl-C."""

    free_heap: int
    kernels: list[str]  # the modules of the models that it had loaded
    # On an Xtensa chip, by a model's folder: the executable RAM that was free when it was loaded.
    code_rooms: dict[str, int]


class Takeover:
    def __init__(self, repl: Repl, tell: Callable[[str], None]) -> None:
        self.program: Program | None = None
        self.watchdog = False  # one runs, and `_w` on the board holds it
        self.at_prompt = False  # we have the raw REPL
        self.saved = False  # and the program's models are in flash, so the board may be reset
        self._repl, self._tell = repl, tell
        self._interrupted = False  # something that was running
        self._was_main = False
        self._was_lost = self._maybe_bitten = False

    def stop(self, running: bool, before_timers: Callable[[], None]) -> None:
        """Get the prompt, and save what the program's models have learned.

        Timers and threads outlast the main.py that started them. Where a board that seemed not to
        be `running` may have some, `before_timers` is called, and can refuse by raising.
        """
        self._repl.forget()
        self.at_prompt = self.saved = False
        self._interrupted |= running
        heard = self._repl.interrupt()
        self.at_prompt = True
        self._was_main |= self._interrupted and _MAIN_ENDED.search(heard) is not None
        if self._maybe_bitten:  # a watchdog in a local variable shows itself only by biting
            self.watchdog |= b"OKTrue" in self._repl.send(scripts.WAS_BITTEN)
        elif not self._was_lost and _ESP_ROM_LOG.search(heard):
            self._tell(_TOO_SOON)
        self.feed()
        try:
            self._look_round(before_timers)
            program = Program(*self._repl.run(scripts.RESCUE))
        except ScriptError as error:
            program = Program(0, [], {})
            if b"OKFalse" not in self._repl.send(scripts.USES_UDELTA):
                self.at_prompt = False
                raise MicrodeltaError(
                    f"The board could not save what its program has learned ({error}), so it has "
                    "been stopped but not reset. Free some flash or RAM with `mpremote resume`, "
                    "or reset the board to give that up. Then run the command again."
                ) from error
        self.program, self.saved = self.program or program, True

    def lost(self, error: Exception) -> None:
        """A reset is a watchdog's doing only if it came while we had the prompt."""
        restarted = isinstance(error, Restarted)
        self._was_lost, self._maybe_bitten = True, restarted and self.at_prompt
        self.saved = False
        if restarted and self.program is None:
            self._tell(_TOO_SOON)

    def feed(self) -> None:
        if self.watchdog:
            self._repl.send(scripts.STRETCH_WATCHDOG)

    def give_back(self, start: bool) -> None:
        """Start main.py if it was running, or if asked. Else leave a clean, usual prompt."""
        if not self.saved:
            self.stop(False, lambda: None)
        self._repl.interrupt()
        self._repl.send(scripts.COLLECT_AS_USUAL)
        if start or self._was_main:
            self._repl.restart()
            return
        if self._interrupted:
            self._tell(_NOT_STARTED)
        self._repl.soft_reset()
        self._repl.leave()

    def _look_round(self, before_timers: Callable[[], None]) -> None:
        watchdog, timers, implementation = self._repl.run(scripts.LOOK_ROUND)
        if implementation != "micropython":
            self.saved = True
            raise MicrodeltaError(
                f"The board on {self._repl.line.name} runs {implementation}, not MicroPython. "
                "Install MicroPython from https://micropython.org/download."
            )
        if timers and not self._interrupted and self.program is None:
            try:
                before_timers()
            except BaseException:
                self.at_prompt = False
                self._repl.leave()
                raise
            self._interrupted = True
        self.watchdog |= watchdog
        self.feed()
